package site

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lintel/agent/fleet"
)

// staleAfter is how long a device may be out of step before that is a fault.
const staleAfter = 2 * time.Minute

// A fault's words hold no time, since each change of them is an event.

func ownFault(s fleet.Status) error {
	if s.Role == fleet.Expelled {
		return errExpelled
	}
	return s.Fault
}

// staleFault names the devices that are behind or, at a plain door, says that it is.
func staleFault(s fleet.Status, running time.Duration) error {
	var stale []string
	for _, member := range living(s.Members) {
		since := member.Stale
		if since == fleet.Never {
			since = running
		}
		switch this := member.ID == s.ID; {
		case member.Current || since < staleAfter:
		case this && s.Role == fleet.Door:
			return errors.New("this door has not been in step with a manager for some minutes, and decides by what it last knew; see to the broker and the managers")
		case !this && s.Role.Manages():
			stale = append(stale, member.Name)
		}
	}
	if stale == nil {
		return nil
	}
	slices.Sort(stale)
	return fmt.Errorf("these devices have not been in step for some minutes, and decide by what they last knew: %s", strings.Join(stale, ", "))
}

func (m *Member) clashes() []error {
	const most = 10
	all := slices.Concat(m.Gallery.Namesakes(), m.Book.Clashes())
	slices.SortFunc(all, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return all[:min(len(all), most)]
}

// errClash names nobody, as a fault's event outlives a person's removal.
var errClash = errors.New("two managers have given one name or card to two people, or one name to two rules or devices; `lintel fleet status` and the Site page say which")

func twinDevices(s fleet.Status) (twins []error) {
	first := map[string]fleet.Member{}
	for _, member := range living(s.Members) {
		if other, ok := first[strings.ToLower(member.Name)]; ok {
			twins = append(twins, errTwins(other, member))
		}
		first[strings.ToLower(member.Name)] = member
	}
	return twins
}
