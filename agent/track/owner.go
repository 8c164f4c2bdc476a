package track

const (
	// A look less like its track than this is of somebody else.
	sameOwner = 0.3
	// A look this like its track is of the same person, and no look-alike.
	surelySameOwner = 0.6
	// So many successive looks that do not bear out a track's name take it away.
	maxDoubts = 3
)

// changedOwner weighs a new look against what is believed of the track.
func (t *Track) changedOwner(l look) bool {
	if t.named.ID == "" || t.bearsOutName(l) {
		t.doubts = 0
		return t.changedFace(l)
	}
	t.doubts++
	isAnotherPerson := l.nearest.Accepted() && l.nearest.Person.ID != t.named.ID
	return isAnotherPerson || t.doubts >= maxDoubts || t.changedFace(l)
}

func (t *Track) changedFace(l look) bool { return t.likeness != nil && l.Score(t.likeness) < sameOwner }

func (t *Track) bearsOutName(l look) bool {
	isPrint := !l.Traits.Grey && l.live < LiveScore-clearBy
	return !isPrint && l.supports(t.named.ID) && (l.nearest.Within(0) || l.Score(t.likeness) >= surelySameOwner)
}
