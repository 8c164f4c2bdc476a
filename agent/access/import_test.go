package access

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/gallery"
	"lintel/secret"
)

func TestImport(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "always")
	ada := s.add("Ada", Edit{Lists: Lists{Cards: []string{"1"}}, Until: new("2030-01-01")})
	s.setPIN(ada, right.Reveal())
	s.add("Bob", cards("2"))
	rows := []Row{{Line: 2, Name: "Ada", Edit: groups("Staff", "Night")}, {Line: 3, Name: "Bob", Edit: cards("2")}, {Line: 4, Name: "Cy", Edit: groups("night")}}
	want := Imported{true, 1, 1, 1, []string{"Night"}, []ImportedRow{{2, "Ada", false, []string{"groups"}}, {4, "Cy", true, []string{"groups"}}}}
	policy, everyone := s.Policy(), slices.Collect(s.Everyone())
	require.Equal(t, 2, s.gallery.Page(gallery.Query{}).Total)

	got, err := s.Import(rows, true)
	require.NoError(t, err)
	require.Equal(t, want, got)
	_, err = s.Import(append(rows[:3:3],
		Row{Line: 5, Name: "Cy"}, Row{Line: 6, Name: "Di", Edit: cards("1")}, Row{Line: 7, Name: " "}, Row{Line: 8, Name: "Micha?"}, Row{Line: 9, Problem: errors.New("unreadable")}), false)
	require.Regexp(t, `line 5: "Cy" is on line 4 .*\nline 6: the person on line 2 has the same card.*\nline 7: the name is empty\nline 8: .*question mark.*\nline 9: unreadable$`, err)
	s.restart()
	require.Equal(t, policy, s.Policy())
	require.Equal(t, everyone, slices.Collect(s.Everyone()))

	s.gallery.Page(gallery.Query{})
	got, err = s.Import(rows, false)
	require.NoError(t, err)
	want.DryRun = false
	require.Equal(t, want, got)
	require.Equal(t, 3, s.gallery.Page(gallery.Query{}).Total)
	require.Equal(t, "staff", s.verdict(ada, ""))
	s.restart()
	require.Equal(t, Standing{gallery.Person{ID: ada, Name: "Ada"}, []string{"staff", "Night"}, []string{}, []string{"0:1"}, "", "2030-01-01", false, PINAlone, false, ConsentNone, []Consent{}, false}, slices.Collect(s.Everyone())[0])
	got, err = s.Import(rows, false)
	require.NoError(t, err)
	require.Equal(t, 3, got.Unchanged)
}

func TestAMisspeltNameAddsNoDouble(t *testing.T) {
	s := newSite(t)
	s.add("Zoë Lee", Edit{})
	_, err := s.Import([]Row{{Line: 2, Name: "ZOE\u00a0 lee", Edit: Edit{Suspended: new(true)}}}, false)
	require.ErrorContains(t, err, `line 2: "ZOE lee" may be "Zoë Lee"`)
	done, err := s.Import([]Row{{Line: 2, Name: "Zoe Lee"}, {Line: 3, Name: "Zoë Lee", Edit: Edit{Suspended: new(true)}}}, false)
	require.NoError(t, err)
	require.Equal(t, []ImportedRow{{2, "Zoe Lee", true, []string{}}, {3, "Zoë Lee", false, []string{"suspended"}}}, done.Rows)
}

func TestAnImportThatCannotBeStoredAddsNobody(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", Edit{})
	// Her key goes behind the book's back, so the write fails after the new people are in it.
	require.NoError(t, s.people.Remove(ada))
	_, err := s.Import([]Row{{Line: 2, Name: "Bob", Edit: groups("new")}, {Line: 3, Name: "Ada", Edit: cards("1")}}, false)
	require.Error(t, err)
	require.Equal(t, 1, s.gallery.Count())
	s.restart()
	require.Empty(t, slices.Collect(s.Everyone()))
	require.Empty(t, s.Policy().Groups)
}

func BenchmarkBook100k(b *testing.B) {
	rows := make([]Row, 100_000)
	for i := range rows {
		lists := Lists{Groups: []string{fmt.Sprint("group ", i%100)}, Cards: []string{strconv.Itoa(i + 1)}}
		rows[i] = Row{Line: i + 2, Name: fmt.Sprint("Person ", i), Edit: Edit{Lists: lists, Until: new("2099-01-01")}}
	}
	s := newSite(b)
	for i := range 100 {
		s.rule(fmt.Sprint("group ", i), "mon-fri 08:00-18:00")
	}
	require.NoError(b, failure(s.Import(rows, false)))
	last, _ := s.gallery.Named("Person 99999")
	now, pin := at(b, ""), secret.New(s.setPIN(last.ID, "").Drawn)
	for _, p := range s.gallery.People() {
		s.pins.add(p.ID, PIN{Hash: s.site.hash(secret.New(p.ID))})
	}
	b.Run("Decide", func(b *testing.B) {
		for b.Loop() {
			if !s.Decide(last.ID, "front", now).Granted {
				b.Fatal("denied")
			}
		}
	})
	b.Run("PINAlone", func(b *testing.B) {
		for b.Loop() {
			if holder, _ := s.PINHolder("front", pin, time.Now()); holder != last.ID {
				b.Fatal("not found")
			}
		}
	})
	b.Run("Open", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, failure(Open(s.people, s.gallery, Site{})))
		}
	})
	b.Run("Import", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, failure(newSite(b).Import(rows, false)))
		}
	})
}
