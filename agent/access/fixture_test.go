package access

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"lintel/agent/gallery"
	"lintel/inference/match"
	"lintel/store"
)

var berlin, _ = time.LoadLocation("Europe/Berlin")

// site is a book on a real data folder, in Berlin, with a clock that is trusted.
type site struct {
	testing.TB
	*Book
	dir       string
	untrusted bool
}

func newSite(tb testing.TB) *site {
	s := &site{TB: tb, dir: tb.TempDir()}
	require.NoError(s, s.open())
	tb.Cleanup(func() { _ = s.people.Close() })
	return s
}

func (s *site) open() error {
	people, err := store.OpenPeople(s.dir)
	require.NoError(s, err)
	g, err := gallery.Load(people, match.Standard)
	require.NoError(s, err)
	s.Book, err = Open(people, g, Site{Zone: berlin, Doors: Doors{"front", "lab"}, ClockTrusted: func() bool { return !s.untrusted }})
	return err
}

func (s *site) restart() {
	require.NoError(s, s.people.Close())
	require.NoError(s, s.open())
}

func (s *site) add(name string, e Edit) string {
	standing, err := s.Add(name, e)
	require.NoError(s, err)
	return standing.Person.ID
}

func (s *site) edit(person string, e Edit) Standing {
	e.Person = person
	standing, err := s.Edit(e)
	require.NoError(s, err)
	return standing
}

// rule gives the front door to a new group of the rule's name.
func (s *site) rule(name, hours string) {
	_, err := s.SetGroup(Group{Name: name})
	require.NoError(s, err)
	_, err = s.SetRule(Rule{Name: name, Group: name, Doors: []string{"front"}, Hours: schedule(s, hours)})
	require.NoError(s, err)
}

// verdict is the rule or the reason at the front door.
func (s *site) verdict(person, when string) string {
	d := s.Decide(person, "front", at(s, when))
	require.Equal(s, d.Granted, d.Rule != "")
	require.Equal(s, d.Granted, d.Reason == "")
	return d.Rule + string(d.Reason)
}

func schedule(t require.TestingT, text string) Schedule {
	s, err := ParseSchedule(text)
	require.NoError(t, err)
	return s
}

// at reads a time as When does on Monday, 4 January 2027, and hands it on in UTC.
func at(t require.TestingT, text string) time.Time {
	when, err := When(text, time.Date(2027, 1, 4, 12, 0, 0, 0, berlin))
	require.NoError(t, err)
	return when.UTC()
}

func groups(names ...string) Edit { return Edit{Lists: Lists{Groups: append([]string{}, names...)}} }

func cards(numbers ...string) Edit { return Edit{Lists: Lists{Cards: append([]string{}, numbers...)}} }

var frontDoor = Lists{Doors: []string{"front"}}
