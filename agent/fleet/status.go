package fleet

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

var errExpelled = errors.New("this device has been expelled from its site, and hears of no more changes; leave the site, and join it again with a new code")

// Status tells how the site stands.
func (n *Node) Status() Status {
	defer n.lock()()
	s, c := n.site, n.session
	if s == nil {
		return Status{}
	}
	st := Status{Site: s.id, ID: s.me.ID, Role: s.role(), Connected: c != nil && c.ready, Joining: s.Joining, Fault: s.standingFault()}
	switch {
	case st.Role == Expelled:
		st.Fault = errExpelled
	case c == nil:
		st.Fault = cmp.Or(st.Fault, n.offline)
	case c.echo != nil && time.Since(c.echo.first) > beat:
		st.Fault = errMute
	}
	var erased []entry
	for e := range s.index.all {
		if e.erasure == 0 {
			st.Records++
		} else {
			erased = append(erased, e)
		}
	}
	n.told.Lock()
	// No member can have an edit that this one has not looked at yet.
	settled := s.loaded && len(n.told.changed)+len(s.unread)+len(s.failed) == 0
	n.told.Unlock()
	for _, m := range s.roster.Members() {
		member := Member{ID: m.ID, Name: s.nameOf(m), Role: m.Role, InvitedBy: m.InvitedBy, Heard: Never, Stale: Never}
		if p := s.peers[m.ID]; p != nil {
			member.Note, member.Heard, member.Stale = p.Note, since(p.heard), since(p.agreed)
			member.Current = settled && m.Role != Expelled && p.recent() && s.agrees(&p.pulse)
		}
		if m.ID == s.me.ID {
			member.Heard = 0
			member.Current, member.Stale = s.standing(st.Connected)
			if s.Note != nil {
				member.Note = s.Note()
			}
		} else if st.Role.Manages() {
			for _, e := range erased {
				if e.erasure > s.Confirmed[m.ID] {
					member.Unconfirmed = append(member.Unconfirmed, e.id)
				}
			}
		}
		st.Members = append(st.Members, member)
	}
	slices.SortStableFunc(st.Members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return st
}

// standing compares this member with every manager that it has heard lately.
func (s *site) standing(connected bool) (current bool, stale time.Duration) {
	var managers int
	var heard []*peer
	var agreed time.Time
	for _, m := range s.others() {
		if !m.Role.Manages() {
			continue
		}
		managers++
		if p := s.peers[m.ID]; p != nil && !p.Joining {
			if p.recent() {
				heard = append(heard, p)
			}
			if p.agreed.After(agreed) {
				agreed = p.agreed
			}
		}
	}
	if len(heard) == 0 {
		if s.role().Manages() && (connected || managers == 0) {
			return true, 0
		}
		return false, since(agreed)
	}
	current = connected && !slices.ContainsFunc(heard, func(p *peer) bool { return !s.agrees(&p.pulse) })
	return current, since(slices.MinFunc(heard, func(a, b *peer) int { return a.agreed.Compare(b.agreed) }).agreed)
}

func since(t time.Time) time.Duration {
	if t.IsZero() {
		return Never
	}
	return time.Since(t)
}
