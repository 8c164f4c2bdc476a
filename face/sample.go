package face

import "math"

// Sample is a face made ready to be compared or enrolled.
type Sample struct {
	// Model names the weights that made the embedding. Embeddings of two
	// models are never compared.
	Model     string
	Scale     Scale
	Embedding Embedding
	Traits    Traits
}

// Score is how alike the sample and an embedding of the same model are.
func (s Sample) Score(e Embedding) float32 { return s.Scale.Score(s.Embedding.Cosine(e)) }

// Scale turns a model's cosines into scores: the cosines that the default model
// gives equally rarely to strangers. So one set of thresholds serves every
// model. The zero Scale is the default model's own.
type Scale struct {
	// In Fisher's z, a model's cosine is Shift + (1+Stretch) times the score.
	Shift   float32 `json:"shift"`
	Stretch float32 `json:"stretch"`
}

// Score puts a cosine on the common scale.
func (s Scale) Score(cosine float32) float32 {
	if s == (Scale{}) {
		return cosine
	}
	z := math.Atanh(float64(max(-1, min(1, cosine))))
	return float32(math.Tanh((z - float64(s.Shift)) / float64(1+s.Stretch)))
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
