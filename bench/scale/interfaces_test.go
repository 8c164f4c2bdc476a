package scale

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/gallery"
	"lintel/testkit/mqtttest"
)

// BenchmarkInterfaces times the commands, the API (which is what the console calls), CompreFace's calls and MQTT.
func BenchmarkInterfaces(b *testing.B) {
	crowd, _ := split(portraits(b))
	t := &table{heads: []string{"ms (of the processor)", "10 people, 50 events", "10,000 and 50,000", "100,000 and 500,000"}}
	defer t.print()
	for _, size := range [][2]int{{10, 50}, {10_000, 50_000}, {100_000, 500_000}} {
		b.Run(fmt.Sprint(size[0]), func(b *testing.B) { timeSite(b, t, crowd, size[0], size[1]) })
	}
}

func timeSite(b *testing.B, t *table, crowd crowd, people, events int) {
	broker := mqtttest.StartMosquitto(b, mqtttest.Config{})
	s := newSite(b, fmt.Sprintf("mqtt: {url: %q}\ndoors: [{name: front, asks: any}]\n", broker.URL()))
	s.fill(crowd, people, events)
	v := visit{s, t, glob(b, "clip_people/B/*")[0]}
	t.add("No daemon: `people import`, a permit for each", "%v", s.run("people", "import", s.write("roster.csv", roster(people))))
	v.commands("No daemon")
	t.add("`serve`, to its first answer", "%v", s.serve())
	time.Sleep(time.Second)
	t.add("The daemon a second later, MB", "%d", s.megabytes("VmRSS"))
	v.commands("Daemon")
	v.api()
	v.compreFace()
	v.mqtt(broker)
	t.add("The daemon at its largest, MB", "%d", s.megabytes("VmHWM"))
	s.stop()
}

// visit fills one column.
type visit struct {
	*site
	*table
	// photo is a VGA frame of someone who is not enrolled.
	photo string
}

func (v visit) time(row string, turn func() cost) {
	v.add(row, "%v", median(func(int) cost { return turn() }))
}

// timeBoth times something, and its undoing.
func (v visit) timeBoth(row string, do func() cost, undoRow string, undo func() cost) {
	var undone []cost
	v.time(row, func() cost {
		defer func() { undone = append(undone, undo()) }()
		return do()
	})
	v.add(undoRow, "%v", median(func(i int) cost { return undone[i%len(undone)] }))
}

func (v visit) commands(where string) {
	run := func(args ...string) func() cost { return func() cost { return v.run(args...) } }
	v.timeBoth(where+": `enroll`", run("enroll", "Bea", v.photo), where+": `people remove`", run("people", "remove", "Bea"))
	v.time(where+": `identify`", run("identify", v.photo))
	v.time(where+": `people list`", run("people", "list"))
	if v.daemon != nil {
		v.add("The daemon at its largest so far, MB", "%d", v.megabytes("VmHWM"))
	}
	for _, line := range []string{"status", "people export", "events", "events --door back", "events export", "events verify"} {
		v.time(fmt.Sprintf("%s: `%s`", where, line), run(strings.Fields(line)...))
	}
}

func (v visit) get(row, path string) { v.time(row, func() cost { return v.call(nil, "GET "+path) }) }

func (v visit) find(name string) gallery.Person {
	var page gallery.Page
	v.call(&page, "GET people?q="+url.QueryEscape(name))
	require.NotEmpty(v, page.People, name)
	return page.People[0]
}

func (v visit) api() {
	v.add("API: the first page of people after a start", "%v", v.call(nil, "GET people"))
	someone := v.find(nameOf(7)).ID
	v.get("API: a page of people", "people?offset=5")
	v.get("API: people by name", "people?q=muller7")
	v.get("API: a permit", "people/"+someone+"/permit")
	v.get("API: groups and rules", "access")
	v.timeBoth("API: enrol", func() cost { return v.call(nil, "POST people", v.photo, "name", "Bea") },
		"API: remove", func() cost { return v.call(nil, "DELETE people/"+v.find("Bea").ID) })
	v.time("API: identify", func() cost { return v.call(nil, "POST identify", v.photo) })
	v.get("API: the latest events", "events")
	v.get("API: a person's events", "events?person="+someone)
	v.get("API: events of a type that has none", "events?type=spoof")
	v.get("API: events before there were any", "events?until=2001-01-01")
	v.get("API: export today's events", "events/export?format=csv&since=today")
	v.get("API: export all as CSV", "events/export?format=csv")
	v.get("API: export all as JSON lines", "events/export?format=jsonl")
	v.get("API: changes", "changes")
	v.get("API: system", "system")
}

func (v visit) compreFace() {
	var added struct {
		ID string `json:"image_id"`
	}
	v.time("CompreFace: recognize", func() cost { return v.call(nil, "POST recognition/recognize?prediction_count=3", v.photo) })
	v.timeBoth("CompreFace: add an example", func() cost { return v.call(&added, "POST recognition/faces?subject=Bea", v.photo) },
		"CompreFace: delete it", func() cost { return v.call(nil, "DELETE recognition/faces/"+added.ID) })
	v.get("CompreFace: subjects", "recognition/subjects")
	v.get("CompreFace: a page of examples", "recognition/faces")
}

func (v visit) mqtt(broker *mqtttest.Mosquitto) {
	subscriber := broker.Subscribe("lintel/hall/#")
	defer subscriber.Close()
	v.time("MQTT: a door's change, from the API to a subscriber", func() cost {
		began := time.Now()
		c := v.call(nil, "PUT doors/front/lockdown")
		c.wall = subscriber.Wait(func(m mqtttest.Message) bool { return m.Topic == "lintel/hall/door" && m.At.After(began) }).At.Sub(began)
		v.call(nil, "DELETE doors/front/lockdown")
		subscriber.Wait(func(m mqtttest.Message) bool {
			return strings.Contains(m.Payload, "lockdown_ended") && m.At.After(began)
		})
		return c
	})
}
