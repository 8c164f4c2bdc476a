package eval

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"lintel/face"
)

const (
	// cosineBins cover -1 to 1, so a tally's scores are within 0.00002 of the true ones.
	cosineBins = 1 << 16
	// blockRows embeddings stay in the cache while all the others stream past.
	blockRows = 32
)

// allPairs compares every picture with every other. Memory does not grow with
// the pairs, as each worker only counts them by cosine.
func allPairs(ctx context.Context, seen []sighting, workers int) (Tally, error) {
	var found []face.Embedding
	var owners []int
	var scale face.Scale
	// Those pairs that get no score are what is left of the totals.
	unscored := Step{Score: Refused(true).Score}
	ids, counts := map[string]int{}, map[string]int{}
	for i, s := range seen {
		unscored.Genuine += counts[s.Label]
		unscored.Impostor += i - counts[s.Label]
		if counts[s.Label]++; counts[s.Label] == 1 {
			ids[s.Label] = i
		}
		if s.found() {
			found, owners, scale = append(found, s.Embedding), append(owners, ids[s.Label]), s.Scale
		}
	}

	histograms := make([][]Step, workers)
	var next atomic.Int64
	var group errgroup.Group
	for w := range histograms {
		histograms[w] = make([]Step, cosineBins)
		group.Go(func() error {
			for ctx.Err() == nil {
				start := int(next.Add(blockRows)) - blockRows
				if start >= len(found) {
					break
				}
				countBlock(histograms[w], found[start:], owners[start:])
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	var tally Tally
	for bin := cosineBins - 1; bin >= 0; bin-- {
		step := Step{Score: scale.Score((float32(bin)+0.5)*2/cosineBins - 1)}
		for _, h := range histograms {
			step.Genuine, step.Impostor = step.Genuine+h[bin].Genuine, step.Impostor+h[bin].Impostor
		}
		unscored.Genuine, unscored.Impostor = unscored.Genuine-step.Genuine, unscored.Impostor-step.Impostor
		tally = append(tally, step)
	}
	return slices.DeleteFunc(append(tally, unscored), func(s Step) bool { return s.Genuine+s.Impostor == 0 }), nil
}

// countBlock counts the pairs that the first blockRows embeddings make with later ones.
func countBlock(histogram []Step, all []face.Embedding, owners []int) {
	at := func(i int) face.Embedding { return all[min(i, len(all)-1)] }
	for j := 1; j < len(all); j++ {
		rows := min(j, blockRows)
		for i := 0; i < rows; i += 4 {
			cosines := fourCosines(all[j], at(i), at(i+1), at(i+2), at(i+3))
			for k, cosine := range cosines[:min(4, rows-i)] {
				bin := max(0, min(cosineBins-1, int((cosine+1)*(cosineBins/2))))
				histogram[bin].add(owners[i+k] == owners[j])
			}
		}
	}
}

// fourCosines keeps four sums going, since one alone waits on each addition.
func fourCosines(e, a, b, c, d face.Embedding) [4]float32 {
	var sa, sb, sc, sd float32
	a, b, c, d = a[:len(e)], b[:len(e)], c[:len(e)], d[:len(e)]
	for i, x := range e {
		sa += x * a[i]
		sb += x * b[i]
		sc += x * c[i]
		sd += x * d[i]
	}
	return [4]float32{sa, sb, sc, sd}
}
