package journal

import "slices"

// span is the sequence numbers above After, up to and including Last.
type span struct {
	After uint64 `json:"after"`
	Last  uint64 `json:"last"`
}

// spans is a set of sequence numbers, as ordered spans that do not touch. One
// cursor would not do, because fresh events overtake the backlog.
type spans []span

// with returns the union with n. It leaves s as it is.
func (s spans) with(n span) spans {
	if n.Last <= n.After {
		return s
	}
	var below, above spans
	for _, o := range s {
		switch {
		case o.Last < n.After:
			below = append(below, o)
		case o.After > n.Last:
			above = append(above, o)
		default:
			n = span{min(n.After, o.After), max(n.Last, o.Last)}
		}
	}
	return slices.Concat(below, spans{n}, above)
}

// skip returns the end of the run of members that follows seq, or else seq.
func (s spans) skip(seq uint64) uint64 {
	for _, o := range s {
		if o.After <= seq && seq < o.Last {
			return o.Last
		}
	}
	return seq
}

// upTo returns the members that are no higher than last.
func (s spans) upTo(last uint64) (kept spans) {
	for _, o := range s {
		kept = kept.with(span{o.After, min(o.Last, last)})
	}
	return kept
}
