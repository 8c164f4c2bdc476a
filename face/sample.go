package face

// Traits say what kind of view an embedding was made from.
type Traits struct {
	// Width is the face's width in its picture, in pixels.
	Width float32 `json:"width"`
	// Quality runs from 0, barely usable, to 1.
	Quality float32 `json:"quality"`
}

// Sample is a face made ready to be compared or enrolled.
type Sample struct {
	// Model names the weights that made the embedding. Embeddings of two
	// models are never compared.
	Model     string
	Embedding Embedding
	Traits    Traits
}

// Pool merges samples of one face, each counting by its quality. The result has
// the traits of the best.
func Pool(samples []Sample) Sample {
	best := samples[0]
	sum := make([]float32, len(best.Embedding))
	for _, s := range samples {
		if s.Traits.Quality > best.Traits.Quality {
			best = s
		}
		for i, x := range s.Embedding {
			sum[i] += s.Traits.Quality * x
		}
	}
	best.Embedding = Unit(sum)
	return best
}
