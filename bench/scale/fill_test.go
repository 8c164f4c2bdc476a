package scale

import (
	"bytes"
	"fmt"
	"log/slog"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/face"
	"lintel/store"
)

func nameOf(i int) string { return fmt.Sprintf("Zoë%d Müller%d", i*7919%1000, i) }

// fill lists people of the crowd, with one template each and no crop, and journals events of theirs that the broker has taken.
func (s *site) fill(c crowd, peopleCount, eventCount int) {
	people, err := store.OpenPeople(s.path("data"))
	require.NoError(s, err)
	defer people.Close()
	disk, err := store.OpenJournal(s.path("data"))
	require.NoError(s, err)
	defer disk.Close()
	var batch store.Batch
	for i := range peopleCount {
		p, sample := store.NewPerson(nameOf(i)), c.next()
		p.Templates = []store.Template{{
			ID: store.NewID("t"), Model: sample.Model, Embedding: sample.Embedding.Pack(), Traits: sample.Traits, Added: time.Now(), Source: fmt.Sprintf("%032x/1", i),
		}}
		batch.Create = append(batch.Create, p)
	}
	require.NoError(s, people.Commit(batch))

	log, err := journal.New(disk, nobody{}, "hall", slog.New(slog.DiscardHandler))
	require.NoError(s, err)
	_, unsent := log.Undelivered()
	for i := range eventCount {
		log.Append(c.grant(batch.Create[i%peopleCount], time.Now().Add(time.Duration(i-eventCount)*time.Minute)))
		item, err := unsent.Next(s.Context())
		require.NoError(s, err)
		if log.Delivered(item); i%5000 == 4999 || i == eventCount-1 {
			require.NoError(s, log.Flush())
		}
	}
}

type nobody struct{}

func (nobody) Name(string) (string, bool) { return "", false }

// grant is the largest of the usual events: a door opens to a face.
func (c crowd) grant(p store.Person, at time.Time) event.Event {
	e := event.New(event.Granted, "hall", at)
	e.Camera, e.Door, e.Person = "porch", "front", &event.Person{ID: p.ID}
	e.Decision = &event.Decision{Method: event.ByFace, Rule: "staff-weekdays"}
	e.Sighting = &event.Sighting{
		Track: c.Int64N(1e5), Frame: c.Int64N(1e8), Box: [4]int{1290, 272, 164, 182}, Score: face.Rounded(c.Float32()), Live: face.Rounded(c.Float32()),
		Template: p.Templates[0].ID, Pose: &face.Pose{Yaw: -12, Pitch: 3, Roll: -1}, Attentive: true,
	}
	return e
}

// roster gives each person two groups, a card and dates.
func roster(people int) []byte {
	sheet := bytes.NewBufferString("name,groups,cards,from,until\n")
	for i := range people {
		fmt.Fprintf(sheet, "%s,Staff | Floor %d,%d:%d,2027-01-04,2037-12-31\n", nameOf(i), i%20, 1+i/50_000, 1+i%50_000)
	}
	return sheet.Bytes()
}
