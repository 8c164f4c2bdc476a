package match

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"sync"

	"lintel/face"
)

// signs has a bit for each of an embedding's first values: whether it is
// negative. The more alike two embeddings are, the fewer of their signs differ.
type signs [8]uint64

const signBits = 64 * len(signs{})

func signsOf(e face.Packed) (s signs) {
	var values [signBits]byte
	copy(values[:], e.Coarse())
	for i := range signBits / 8 {
		// The bits' order does not matter, so each stays in its own byte.
		s[i/8] |= binary.LittleEndian.Uint64(values[8*i:]) & 0x8080808080808080 >> (i % 8)
	}
	return s
}

// sieve holds the templates of one model. Their signs lie side by side, so that
// a search reads only those 64 bytes of nearly all of them.
type sieve struct {
	model string
	// values is the embeddings' length.
	values int
	signs  []signs
	rows   []*row
}

func (s *sieve) add(r *row) {
	r.at, s.signs, s.rows = len(s.rows), append(s.signs, signsOf(r.embedding)), append(s.rows, r)
}

// remove fills the row's place with the last one.
func (s *sieve) remove(r *row) {
	last := len(s.rows) - 1
	s.signs[r.at], s.rows[r.at], s.rows[last].at = s.signs[last], s.rows[last], r.at
	s.signs, s.rows = slices.Delete(s.signs, last, last+1), slices.Delete(s.rows, last, last+1)
}

// reach is the most signs in which a template with that score differs from the
// probe. Their share is the angle between the two over a half turn, give or take
// 0.39 over the root of their number; a few pairs in a million stray 4.5 times as far.
func (s *sieve) reach(score float32, scale face.Scale) int {
	bits := min(s.values, signBits)
	usual := sort.Search(bits, func(d int) bool { return scale.Score(float32(math.Cos(math.Pi*float64(d)/float64(bits)))) < score })
	return usual + int(4.5*0.39*math.Sqrt(float64(bits)))
}

// place is a row's number, and in how many signs it differs from a probe.
type place uint64

func (p place) row() int      { return int(p >> 16) }
func (p place) distance() int { return int(uint16(p)) }

// nearest is what a pass over the signs found, with its working space.
type nearest struct {
	found, sorted []place
	distances     [512]uint16
}

var spare = sync.Pool{New: func() any { return new(nearest) }}

func (n *nearest) release() { spare.Put(n) }

// near sorts by distance the rows that are within reach, and at least count.
func (s *sieve) near(probe face.Packed, count, reach int) *nearest {
	n, wanted := spare.Get().(*nearest), signsOf(probe)
	// kept counts the rows within limit, which falls as nearer ones are found.
	var counts [signBits + 1]int
	found, limit, kept := n.found[:0], signBits, 0
	for start := 0; start < len(s.signs); start += len(n.distances) {
		block := s.signs[start:min(start+len(n.distances), len(s.signs))]
		distances(&wanted, block, n.distances[:len(block)])
		from := len(found)
		found = appendWithin(found, n.distances[:len(block)], start, limit)
		for _, p := range found[from:] {
			counts[p.distance()]++
		}
		for kept += len(found) - from; limit > reach && kept-counts[limit] >= count; limit-- {
			kept -= counts[limit]
		}
	}
	n.found, n.sorted = found, slices.Grow(n.sorted[:0], kept)[:kept]
	for d, before := 0, 0; d <= limit; d++ {
		counts[d], before = before, before+counts[d]
	}
	for _, p := range found {
		if d := p.distance(); d <= limit {
			n.sorted[counts[d]] = p
			counts[d]++
		}
	}
	return n
}

// appendWithin writes every place and keeps some, as a branch could not be foreseen.
func appendWithin(found []place, distances []uint16, first, limit int) []place {
	found = slices.Grow(found, len(distances))
	room, kept := found[len(found):][:len(distances)], 0
	for i, d := range distances {
		room[kept] = place(first+i)<<16 | place(d)
		kept -= (int(d) - limit - 1) >> 63
	}
	return found[:len(found)+kept]
}

// atMost gives for each place a coarse cosine that the real one does not pass.
func (s *sieve) atMost(probe face.Packed, places []place, cosines *[batch]float32) {
	// Short loops let the processor wait for many rows at once.
	var embeddings [batch]face.Packed
	for i, p := range places {
		embeddings[i] = s.rows[p.row()].embedding
	}
	for _, e := range embeddings[:len(places)] {
		prefetch(e.Coarse())
	}
	for i, e := range embeddings[:len(places)] {
		// The allowance is ten deviations of what rounding adds.
		cosines[i] = float32(dot(probe.Coarse(), e.Coarse()))*probe.Step*e.Step + 2*(probe.Step+e.Step)
	}
}
