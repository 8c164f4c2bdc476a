package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/store"
)

type nobody struct{}

func (nobody) Name(string) (string, bool) { return "", false }

func (s *site) journalGrants(doors ...string) {
	j, err := store.OpenJournal(s.path("data"))
	require.NoError(s, err)
	log, err := journal.New(j, nobody{}, "hall", nil)
	require.NoError(s, err)
	for _, door := range doors {
		e := event.New(event.Granted, "hall", time.Now())
		e.Door, e.Decision = door, &event.Decision{Method: event.ByCard, Rule: "=1+1"}
		log.Append(e)
	}
	require.NoError(s, log.Flush())
	require.NoError(s, j.Close())
}

func TestTheAuditTrailWithAndWithoutTheDaemon(t *testing.T) {
	s := newSite(t)
	s.journalGrants("front", "cellar", "front")
	check := func() {
		require.Len(t, run[event.Event](s, "events", "--door", "front", "--type", "granted,denied", "--since", "1h"), 2)
		require.Contains(t, s.try("events", "--door", "cellar").stdout, "granted   cellar  by card  rule =1+1")
		require.Contains(t, s.try("events", "export", "--door", "cellar").stdout, ",cellar,,card,'=1+1,")
		require.Contains(t, s.try("events", "--person", "Bob").stderr, "nobody is enrolled")
		require.True(t, run[journal.Verdict](s, "events", "verify")[0].Intact)
	}
	check()
	follower := s.start("events", "--follow", "--last", "1", "--type", "granted,health")
	s.eventually("the follower waits", func() bool { return strings.Contains(follower.output(), "Waiting") })
	daemon := s.serve()
	check()
	daemon.kill()
	daemon = s.serve()
	s.eventually("the follower sees the gap", func() bool { return strings.Contains(follower.output(), "did not stop cleanly") })
	require.Equal(t, 1, strings.Count(follower.output(), "granted"))
	verdict := run[journal.Verdict](s, "events", "verify")[0]
	require.True(t, verdict.Intact)
	require.Len(t, verdict.Gaps, 1)
	daemon.stop()

	s.lay("data/journal.db", strings.ReplaceAll(s.textOf(s.path("data/journal.db")), "cellar", "garage"))
	found, export := s.try("events", "verify", "--seal", verdict.Seal), s.try("events", "export")
	require.Equal(t, []int{1, 1}, []int{found.status, export.status})
	require.Contains(t, found.stdout, "ALTERED     event 2:")
	require.NotContains(t, export.stdout, "garage")
	require.Equal(t, 1, s.try("events", "verify", "--accept").status)

	require.NoError(t, os.Remove(s.path("data/journal.db")))
	require.Contains(t, s.try("events", "verify").stdout, "REPLACED")
	require.True(t, run[journal.Verdict](s, "events", "verify", "--accept")[0].Intact)
	require.Contains(t, s.try("changes").stdout, "deleted, or replaced")
}

func TestChangesAreToldInTheSitesZone(t *testing.T) {
	s := bareSite(t)
	s.configure("time_zone: Asia/Tokyo\n")
	s.env = append(s.env, "TZ=UTC")
	run[any](s, "people", "add", "Ada")
	at := run[struct{ Time time.Time }](s, "changes")[0].Time
	require.Contains(t, s.try("changes").stdout, at.In(time.FixedZone("Tokyo", 9*60*60)).Format(time.DateTime))
}
