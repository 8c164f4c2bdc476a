package e2e

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/testkit/mqtttest"
	"lintel/testkit/remains"
)

func TestErasureReachesADoorThatWasAwayAndTheBroker(t *testing.T) {
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true})
	manager, door := newSite(t), newSite(t)
	manager.configure(twoIdleDoors)
	require.NoError(t, os.WriteFile(door.path("lintel.yaml"), []byte("device: lobby\nlisten: '127.0.0.1:0'\n"), 0o600))
	serve := func(s *site) *process { return s.serve("--mqtt", broker.URL()) }
	daemons := []*process{serve(manager), serve(door)}
	manager.setConsentText()
	run[object](manager, "fleet", "init")
	run[object](door, "fleet", "join", run[struct{ Code string }](manager, "fleet", "invite")[0].Code)

	// records are those that the broker holds, by topic.
	records := func(subscriber *mqtttest.Subscriber) map[string]string {
		held := map[string]string{}
		for _, m := range subscriber.Messages() {
			if strings.Contains(m.Topic, "/record/") || strings.Contains(m.Topic, "/attachment/") {
				held[m.Topic] = m.Payload
			}
		}
		return held
	}
	shows := func(p *subject, holds func(access.Standing) bool) func() bool {
		return func() bool {
			o := door.try("people", "show", p.name(), "--json")
			return o.status == 0 && holds(decode[access.Standing](t, o.stdout)[0])
		}
	}
	removed := &subject{word: "Quillfeather", who: "A", card: 1_390_067_301}
	faceOnly := &subject{word: "Xylophonia", who: "C", card: 1_390_067_303}
	bystander := &subject{word: "Wobblethorpe", who: "E", card: 1_390_067_304}
	listener, compreface := broker.Subscribe("#"), manager.comprefaceAs("operator")
	var theirs map[string]string
	for _, p := range []*subject{removed, faceOnly, bystander} {
		manager.introduce(p, compreface)
		door.eventually("the door knows them", shows(p, func(s access.Standing) bool { return s.PIN != access.PINNone }))
		if p == removed {
			// Whatever is a kilobyte long by now is their template or their crop.
			theirs = records(listener)
			maps.DeleteFunc(theirs, func(_, payload string) bool { return len(payload) < 1024 })
		}
	}
	require.NotEmpty(t, theirs)

	for _, d := range daemons {
		d.stop()
	}
	// Each device has keys of its own, and the door fetches no crop that it does not need.
	atManager := remains.Search(t, manager.path("data"))
	atDoor := remains.Search(t, door.path("data"))
	for _, p := range []*subject{removed, faceOnly, bystander} {
		manager.learn(p, atManager)
		p.rest["key's seed at the door"] = atDoor.Seeds[p.id]
		requireRemains(t, atDoor.Pieces, p.word+" at the door, before", map[string][]byte{"template": p.face["template 0"]}, true)
		requireRemains(t, atDoor.Pieces, p.word+" at the door, before", p.rest, true)
	}
	faceOnly.face["key's seed at the door"] = atDoor.Seeds[faceOnly.id]
	for topic, payload := range theirs {
		removed.rest["record on "+topic] = []byte(payload[len(payload)/2:][:32])
	}

	run[object](manager, "people", "remove", removed.name())
	daemons = []*process{serve(manager)}
	run[object](manager, "consent", "withdraw", faceOnly.name(), "--erase")
	daemons = append(daemons, serve(door))
	require.Contains(t, door.try("consent", "withdraw", bystander.name(), "--erase").stderr, "manager")
	door.eventually("the door keeps the card without the face", shows(faceOnly, func(s access.Standing) bool { return s.Person.Templates == 0 && len(s.Cards) == 1 }))
	door.eventually("the door has erased the rest", func() bool { return len(run[object](door, "people", "list")) == 2 })
	manager.eventually("the broker has let go of them", func() bool {
		late := broker.Subscribe("#")
		defer late.Close()
		broker.Client().Publish(t, "marker", "after all that is retained", false)
		late.WaitFor("marker", "")
		now := records(late)
		require.NotEmpty(t, now)
		maps.DeleteFunc(now, func(topic, payload string) bool { return theirs[topic] == "" || len(payload) < 1024 })
		return len(now) == 0
	})
	for i, s := range []*site{manager, door} {
		daemons[i].kill()
		after := remains.Search(t, s.path("data"))
		t.Log("after:", after)
		requireRemains(t, after.Pieces, "the one who stays", map[string][]byte{"name": bystander.rest["name"], "template": bystander.face["template 0"]}, true)
		requireRemains(t, after.Pieces, "removed", removed.all(), false)
		requireRemains(t, after.Pieces, "the face of one who keeps a card", faceOnly.face, false)
	}
}
