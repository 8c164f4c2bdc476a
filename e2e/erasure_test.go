package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/event"
	"lintel/store"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/remains"
)

// subject is someone whose data is followed through a folder.
type subject struct {
	// word is in every text about them, and who is their letter among the clips.
	word, who, clip string
	card            int
	id              string
	// face and rest are what must not outlive an erasure of their face, and of them.
	face, rest map[string][]byte
}

func (p *subject) name() string { return p.word + " Nameless-Nevermore" }

func (p *subject) all() map[string][]byte {
	all := maps.Clone(p.face)
	maps.Copy(all, p.rest)
	return all
}

// The search proves itself: before the removals it must find everything of
// everybody, and afterwards everything of the one who stays.
func TestErasureLeavesNothingToTheMasterKey(t *testing.T) {
	s := newSite(t)
	running := &subject{word: "Quillfeather", who: "A", clip: "yes", card: 1_390_067_301}
	stopped := &subject{word: "Zanzibarrow", who: "B", clip: "bird", card: 1_390_067_302}
	faceOnly := &subject{word: "Xylophonia", who: "C", clip: "book", card: 1_390_067_303}
	bystander := &subject{word: "Wobblethorpe", who: "E", clip: "want", card: 1_390_067_304}
	everyone := []*subject{running, stopped, faceOnly, bystander}
	const settings = "log_level: debug\n"
	s.configure(settings + twoIdleDoors)
	s.setConsentText()

	// The broker stays down, so that every event waits in the backlog.
	broker := mqtttest.NewMosquitto(t, mqtttest.Config{Persistence: true})
	daemons := []*process{s.serve("--mqtt", broker.URL())}
	compreface := s.comprefaceAs("operator")
	for _, p := range everyone {
		s.introduce(p, compreface)
	}
	daemons[0].stop()
	for _, p := range everyone {
		s.configure(fmt.Sprintf("%scameras: [{name: porch, url: %q}]\ndoors: [{name: front, camera: porch, asks: any, shadow: true}]\n", settings, testkit.Clip(t, p.clip)))
		daemons = append(daemons, s.serve("--mqtt", broker.URL()))
		s.eventually(p.who+" is seen", func() bool { return slices.Contains(matched(s.journal()), p.name()) })
		require.NotEmpty(t, s.try("people", "export", p.name()).stdout)
		daemons[len(daemons)-1].stop()
	}
	s.configure(settings + twoIdleDoors)
	s.keepOlderCopies()

	before := remains.Search(t, s.path("data"))
	t.Log("before:", before)
	for _, p := range everyone {
		s.learn(p, before)
		require.Contains(t, p.face, "event's crop")
		requireRemains(t, before.Pieces, p.word+", before", p.all(), true)
	}

	daemons = append(daemons, s.serve("--mqtt", broker.URL()))
	run[object](s, "people", "remove", running.name())
	run[object](s, "consent", "withdraw", faceOnly.name(), "--erase")
	// At once, and with no orderly stop in which to tidy up.
	daemons[len(daemons)-1].kill()
	run[object](s, "people", "remove", stopped.name())
	after := remains.Search(t, s.path("data"))
	t.Log("after:", after)
	requireRemains(t, after.Pieces, "the one who stays", bystander.all(), true)
	requireRemains(t, after.Pieces, "removed under the daemon", running.all(), false)
	requireRemains(t, after.Pieces, "removed without it", stopped.all(), false)
	requireRemains(t, after.Pieces, "the face of one who keeps a card", faceOnly.face, false)
	run[object](s, "events", "verify")

	broker.Start()
	subscriber := broker.Subscribe("#")
	daemons = append(daemons, s.serve("--mqtt", broker.URL()))
	s.awaitDelivery(subscriber)
	told := messagesOf(subscriber)
	require.NotEmpty(t, remains.Find(told, []byte(running.id)), "their events are delivered")
	require.NotEmpty(t, remains.Find(told, []byte(bystander.word)))
	for _, d := range daemons {
		told = append(told, remains.Piece{Place: "the daemon's log", Content: []byte(d.output())})
	}
	for _, p := range everyone[:3] {
		requireRemains(t, told, p.word+", in the backlog and the log", p.all(), false)
	}
}

// introduce gives a person all that they can have, by every way that takes their name.
func (s *site) introduce(p *subject, compreface comprefaceClient) {
	photos, oldName, file := s.glob("clip_people/"+p.who+"/*"), p.word+" Before-Marriage", s.path(p.word+"-portrait.jpg")
	require.NoError(s, os.WriteFile(file, []byte(s.textOf(photos[0])), 0o600))
	p.id = run[fileResult](s, "enroll", oldName, file, "--door", "front")[0].Person.ID
	require.Equal(s, http.StatusCreated, compreface.call(http.MethodPost, "faces?subject="+url.QueryEscape(oldName), file).Status)
	run[object](s, "people", "rename", oldName, p.name())
	sheet := fmt.Sprintf("name,card,consent given,consent how,guardian\n%s,%d,2020-01-01,written,%s the Elder\n", p.name(), p.card, p.word)
	require.NoError(s, os.WriteFile(file+".csv", []byte(sheet), 0o600))
	run[object](s, "people", "import", file+".csv")
	run[object](s, "people", "pin", p.name(), "--draw")
	require.NotZero(s, s.try("people", "add", p.name()).status)
	require.NotZero(s, s.try("people", "add", "Another", "--card", fmt.Sprint(p.card)).status)
}

// keepOlderCopies leaves what an update's snapshot does, or a file that was set aside.
func (s *site) keepOlderCopies() {
	for _, name := range []string{"people.db", "journal.db"} {
		require.NoError(s, os.WriteFile(s.path("data/"+name+".older"), []byte(s.textOf(s.path("data/"+name))), 0o600))
	}
}

// learn asks the store what there is to look for.
func (s *site) learn(p *subject, haul *remains.Haul) {
	people, err := store.OpenPeople(s.path("data"))
	require.NoError(s, err)
	defer people.Close()
	journal, err := store.OpenJournal(s.path("data"))
	require.NoError(s, err)
	defer journal.Close()
	stored, err := people.Get(p.id)
	require.NoError(s, err)
	middle := func(b []byte) []byte { return b[len(b)/2:][:32] }

	p.face = map[string][]byte{"key's seed": haul.Seeds[p.id]}
	for i, t := range stored.Templates {
		crop, err := people.Crop(p.id, t.ID)
		require.NoError(s, err)
		p.face[fmt.Sprint("template ", i)], p.face[fmt.Sprint("crop ", i)], p.face[fmt.Sprint("photo's digest ", i)] = middle(t.Embedding.Codes), middle(crop.Pix), []byte(t.Source)
	}
	records, _, err := journal.Scan(store.Scan{Limit: 1000})
	require.NoError(s, err)
	for _, r := range records {
		if e := decode[event.Event](s, string(r.Data))[0]; e.Type == event.Match && e.Person.ID == p.id {
			picture, err := store.NewSightings(journal, people).Get(e.ID)
			require.NoError(s, err)
			p.face["event's crop"] = middle(picture)
		}
	}

	var permit access.Permit
	_, err = people.Permits(func(id string, record []byte) error {
		if id != p.id {
			return nil
		}
		return json.Unmarshal(record, &permit)
	})
	require.NoError(s, err)
	p.rest = map[string][]byte{
		"any text about them": []byte(p.word), "name": []byte(p.name()), "guardian": []byte(permit.Consents[0].Guardian),
		"card": fmt.Append(nil, p.card), "PIN's hash": permit.PIN.Hash,
	}
}

func requireRemains(t *testing.T, pieces []remains.Piece, whose string, sought map[string][]byte, wanted bool) {
	t.Helper()
	hits := 0
	for what, content := range sought {
		places := remains.Find(pieces, content)
		hits += len(places)
		require.Equal(t, wanted, len(places) > 0, "%s: the %s is in %q", whose, what, places)
	}
	t.Logf("%s: %d things sought, %d finds", whose, len(sought), hits)
}

func messagesOf(subscriber *mqtttest.Subscriber) (pieces []remains.Piece) {
	for _, m := range subscriber.Messages() {
		pieces = append(pieces, remains.Piece{Place: m.Topic, Content: []byte(m.Topic + m.Payload)})
	}
	return pieces
}

// What a broker never retains needs no taking back, whoever is down at the removal.
func TestErasureFindsNoNameRetainedOnEitherBroker(t *testing.T) {
	for _, kind := range []string{"mosquitto", "embedded"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t)
			const name = "Quillfeather"
			id := run[fileResult](s, "enroll", name, s.glob("clip_people/A/*")[0])[0].Person.ID
			var client mqtttest.Client
			args := []string{"--camera", testkit.Clip(t, "yes")}
			if kind == "mosquitto" {
				broker := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true})
				client, args = broker.Client(), append(args, "--mqtt", broker.URL())
			}
			s.serve(args...)
			if kind == "embedded" {
				b := run[struct{ Host, Port, User, Password string }](s, "broker")[0]
				client = mqtttest.Client{URL: "tcp://" + b.Host + ":" + b.Port, User: b.User, Password: b.Password}
			}
			isLastPerson := func(m mqtttest.Message) bool { return strings.HasSuffix(m.Topic, "/last_person") }
			early := mqtttest.Subscribe(t, client, "homeassistant/#")
			named := early.Wait(func(m mqtttest.Message) bool { return isLastPerson(m) && strings.Contains(m.Payload, name) })

			late := []*mqtttest.Subscriber{mqtttest.Subscribe(t, client, "homeassistant/#"), mqtttest.Subscribe(t, client, "lintel/#")}
			run[object](s, "people", "remove", name)
			early.Wait(func(m mqtttest.Message) bool {
				return isLastPerson(m) && m.At.After(named.At) && !strings.Contains(m.Payload, name)
			})
			for _, subscriber := range late {
				subscriber.Wait(func(m mqtttest.Message) bool { return m.Retained })
				retained := slices.DeleteFunc(subscriber.Messages(), func(m mqtttest.Message) bool { return !m.Retained })
				for _, m := range retained {
					require.NotContains(t, m.Topic+m.Payload, name)
					require.NotContains(t, m.Topic+m.Payload, id)
				}
				t.Logf("%d retained messages, and none names them", len(retained))
			}
		})
	}
}
