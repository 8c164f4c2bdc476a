package match

import (
	"math/bits"
	"slices"

	"lintel/face"
)

// shortlist is how many templates get an exact score. Among 100,000, one that
// scores near a threshold is by its signs alone far inside this many.
const shortlist = 2048

// signs has a bit for each of an embedding's first values: whether it is
// positive. The more alike two embeddings are, the fewer of their signs differ.
type signs [8]uint64

const signBits = 64 * len(signs{})

func signsOf(e face.Embedding) (s signs) {
	for i, x := range e[:min(len(e), signBits)] {
		if x > 0 {
			s[i/64] |= 1 << (i % 64)
		}
	}
	return s
}

func (s *signs) distance(o *signs) int {
	return bits.OnesCount64(s[0]^o[0]) + bits.OnesCount64(s[1]^o[1]) + bits.OnesCount64(s[2]^o[2]) + bits.OnesCount64(s[3]^o[3]) +
		bits.OnesCount64(s[4]^o[4]) + bits.OnesCount64(s[5]^o[5]) + bits.OnesCount64(s[6]^o[6]) + bits.OnesCount64(s[7]^o[7])
}

// sieve holds the signs of every template side by side, so that a search reads
// 64 bytes of each and not 2,048.
type sieve struct {
	rows   []signs
	owners []*owner
}

func (s *sieve) add(o *owner) {
	for _, t := range o.templates {
		o.rows = append(o.rows, len(s.rows))
		s.rows, s.owners = append(s.rows, signsOf(t.Embedding)), append(s.owners, o)
	}
}

// remove fills each of the owner's rows with the last one.
func (s *sieve) remove(o *owner) {
	for i := range o.rows {
		row, last := o.rows[i], len(s.rows)-1
		moved := s.owners[last]
		moved.rows[slices.Index(moved.rows, last)] = row
		s.rows[row], s.owners[row] = s.rows[last], moved
		s.rows, s.owners = s.rows[:last], slices.Delete(s.owners, last, last+1)
		o.rows[i] = -1
	}
}

// near returns the owners of at least the count templates whose signs are nearest, each once.
func (s *sieve) near(probe face.Embedding, count int) []*owner {
	wanted := signsOf(probe)
	var counts [signBits + 1]int
	distances := make([]uint16, len(s.rows))
	for i := range s.rows {
		d := s.rows[i].distance(&wanted)
		distances[i] = uint16(d)
		counts[d]++
	}
	limit := 0
	for within := counts[0]; within < count && limit < signBits; within += counts[limit] {
		limit++
	}
	var owners []*owner
	isNear := func(row int) bool { return int(distances[row]) <= limit }
	for row := range distances {
		if isNear(row) {
			if o := s.owners[row]; row == o.rows[slices.IndexFunc(o.rows, isNear)] {
				owners = append(owners, o)
			}
		}
	}
	return owners
}
