package site

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/event"
	"lintel/agent/fleet"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/agent/mqtt"
	"lintel/agent/refusal"
	"lintel/agent/replica"
	"lintel/agent/retention"
	"lintel/face"
	"lintel/secret"
	"lintel/store"
	"lintel/testkit/mqtttest"
)

var quiet = slog.New(slog.DiscardHandler)

// device is a real data folder with a door called front, on a real broker.
type device struct {
	*testing.T
	*Member
	name, dir string
	broker    *mqtttest.Mosquitto
	health    *health.Board
	stop      func()
}

func newDevice(t *testing.T, name string, broker *mqtttest.Mosquitto) *device {
	d := &device{T: t, name: name, dir: t.TempDir(), broker: broker, stop: func() {}}
	d.open()
	t.Cleanup(d.close)
	return d
}

func (d *device) open() {
	people, err := store.OpenPeople(d.dir)
	require.NoError(d, err)
	g, err := gallery.Load(people, "standard")
	require.NoError(d, err)
	book, err := access.Open(people, g, access.Site{Zone: time.UTC, Doors: access.Doors{"front"}, ClockTrusted: func() bool { return true }})
	require.NoError(d, err)
	d.Member, err = Open(Options{Device: d.name, People: people, Gallery: g, Book: book, Received: func(replica.Receipt) {}, Log: quiet})
	require.NoError(d, err)
}

func (d *device) close() {
	d.stop()
	require.NoError(d, d.People.Close())
}

func (d *device) restart() *device {
	d.close()
	d.open()
	return d
}

func (d *device) dialler() func(context.Context) (fleet.Link, error) {
	return fleet.Over(mqtt.Options{Device: d.name, URL: secret.New(d.broker.URL())})
}

func (d *device) connect() *device {
	d.health = health.NewBoard(d.name, func(event.Event) {}, quiet)
	run := d.Start(Daemon{
		Dial: d.dialler(), Model: "ours",
		RecheckDoors: func() {}, SetPlace: func(retention.Place) {}, Reporter: d.health.Reporter,
	})
	ctx, cancel := context.WithCancel(d.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = run(ctx) })
	d.stop = func() { cancel(); running.Wait() }
	return d
}

func (d *device) await(what string, holds func() bool) {
	d.Helper()
	require.Eventually(d, holds, mqtttest.Patience, 10*time.Millisecond, "%s: %s", d.name, what)
}

func (d *device) admit(other *device) {
	d.await("it connects", func() bool { return d.Status().Connected })
	invitation, err := d.Invite()
	require.NoError(d, err)
	_, err = other.Join(d.Context(), invitation.Code, false)
	require.NoError(d, err)
	d.await("it knows the new doors", func() bool { return slices.Contains(d.Book.Doors(), other.name+"/front") && !other.Status().Joining })
}

func (d *device) add(name string, lists access.Lists) string {
	added, err := d.Book.Add(name, access.Edit{Lists: lists})
	require.NoError(d, err)
	return added.Person.ID
}

func (d *device) edit(person string, e access.Edit) {
	e.Person = person
	_, err := d.Book.Edit(e)
	require.NoError(d, err)
}

func (d *device) opensFor(person string) bool {
	return d.Book.Decide(person, "front", time.Now()).Granted
}

func (d *device) clashing() bool {
	return slices.ContainsFunc(d.health.Faults(), func(f health.Fault) bool { return f.Name == "site_clash" })
}

func twoManagers(t *testing.T) (office, lobby *device) {
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office, lobby = newDevice(t, "office", broker), newDevice(t, "lobby", broker)
	require.NoError(t, office.Found())
	office.connect().admit(lobby.connect())
	_, err := office.Promote("LOBBY")
	require.NoError(t, err)
	lobby.await("it manages", func() bool { return lobby.Role().Manages() && slices.Contains(lobby.Book.Doors(), "office/front") })
	return office, lobby
}

func TestWhatTwoManagersDoAtOnceEndsSafelyAndVisibly(t *testing.T) {
	t.Parallel()
	office, lobby := twoManagers(t)
	both := []string{"lobby/front", "office/front"}
	sue, rex := office.add("Sue", access.Lists{Doors: both}), office.add("Rex", access.Lists{Doors: both})
	lobby.await("they come", func() bool { return lobby.opensFor(sue) && lobby.opensFor(rex) })

	lobby.stop()
	card := access.Lists{Cards: []string{"12:3456"}}
	first, second := office.add("Ada", card), lobby.add("Ada", card)
	_, err := lobby.Leave(Erase, nil)
	require.ErrorContains(t, err, "no other manager", "its Ada would be lost")
	office.edit(sue, access.Edit{Suspended: new(true), Until: new("2030-01-01")})
	lobby.edit(sue, access.Edit{Add: access.Lists{Cards: []string{"1:1"}}, Until: new("2040-01-01")})
	_, err = office.Gallery.Remove(rex)
	require.NoError(t, err)
	_, err = lobby.Gallery.Rename(rex, "Rex II")
	require.NoError(t, err)
	lobby.restart().connect()

	number, _ := access.ParseCard("12:3456")
	for _, d := range []*device{office, lobby} {
		d.await("all is merged", func() bool {
			standing, _ := d.Book.Standing(sue)
			_, rexIsHere := d.Gallery.Get(rex)
			return standing.Suspended && len(standing.Cards) == 1 && standing.Until == "2030-01-01" && !rexIsHere && d.Gallery.Count() == 3 && d.clashing()
		})
		require.Len(t, d.Status().Problems, 2)
		_, opens := d.Book.CardHolder(number)
		_, sent := d.Book.CardOf(first)
		require.False(t, opens || sent)
		_, err = d.Gallery.Find("Ada")
		require.ErrorContains(t, err, second)
		_, err = d.Gallery.Enrol(gallery.Enrolment{Name: "Ada"})
		require.Equal(t, refusal.Conflict, refusal.KindOf(err))
	}

	_, err = lobby.Gallery.Rename(second, "Ada B")
	require.NoError(t, err)
	lobby.edit(second, access.Edit{Remove: card})
	office.await("it is settled", func() bool { return !office.clashing() })
	holder, _ := office.Book.CardHolder(number)
	require.Equal(t, first, holder)
}

func TestASecondManagerGetsTheCropsAndThePINs(t *testing.T) {
	t.Parallel()
	office, lobby := twoManagers(t)
	crop := face.NewImage(112, 112)
	crop.Pix[7] = 99
	enrolled, err := office.Gallery.Enrol(gallery.Enrolment{Name: "Ada", Source: "a", Views: []gallery.View{{Sample: face.Sample{Model: "ours", Embedding: face.Embedding{0.6, 0.8}}, Crop: crop}}})
	require.NoError(t, err)
	pin, err := office.Book.SetPIN(enrolled.Person.ID, secret.Text{})
	require.NoError(t, err)
	lobby.await("the crop comes", func() bool {
		got, err := lobby.People.Crop(enrolled.Person.ID, enrolled.Added[0])
		standing, _ := lobby.Book.Standing(enrolled.Person.ID)
		return err == nil && slices.Equal(got.Pix, crop.Pix) && standing.PIN == access.PINAlone
	})
	holder, _ := lobby.Book.PINHolder("front", secret.New(pin.Drawn), time.Now())
	require.Equal(t, enrolled.Person.ID, holder)

	_, err = lobby.Gallery.RemoveTemplates(enrolled.Person.ID, enrolled.Added...)
	require.NoError(t, err)
	office.await("the crop goes with its template", func() bool {
		_, err := office.People.Crop(enrolled.Person.ID, enrolled.Added[0])
		return err != nil
	})
}

var adasFace = face.Sample{Model: "ours", Embedding: face.Embedding{0.6, 0.8}}

// enrolAda gives her a face, a card and the front door of each of those devices.
func (d *device) enrolAda(at ...*device) string {
	enrolled, err := d.Gallery.Enrol(gallery.Enrolment{Name: "Ada", Source: "a", Views: []gallery.View{{Sample: adasFace, Crop: face.NewImage(112, 112)}}})
	require.NoError(d, err)
	lists := access.Lists{Cards: []string{"12:3456"}}
	for _, other := range at {
		lists.Doors = append(lists.Doors, other.name+"/front")
	}
	d.edit(enrolled.Person.ID, access.Edit{Lists: lists})
	for _, other := range at {
		other.await("Ada comes", func() bool { return other.admits(enrolled.Person.ID) })
	}
	return enrolled.Person.ID
}

func (d *device) namesAda() bool { return d.Gallery.Search(adasFace).Person.Name == "Ada" }

func (d *device) admits(ada string) bool { return d.namesAda() && d.opensFor(ada) && d.Held() == nil }

func (d *device) awaitStep() {
	d.await("all are in step", func() bool {
		return !slices.ContainsFunc(d.Status().Devices, func(other Device) bool { return !other.InStep })
	})
}

func nothing() error { return nil }

func TestAnExpelledDeviceNamesNobodyAndAPlainDoorKeepsNobody(t *testing.T) {
	t.Parallel()
	office, lobby := twoManagers(t)
	gate := newDevice(t, "gate", office.broker).connect()
	office.admit(gate)
	ada := office.enrolAda(office, lobby, gate)
	lobby.await("it has noted its role", func() bool { return lobby.replica.Place().Managed })
	office.awaitStep()
	for _, d := range []*device{gate, lobby} {
		office.await("it expels", func() bool { _, err := office.Expel(d.name); return err == nil })
		d.await("it hears", func() bool { return d.Role() == fleet.Expelled })
		require.False(t, d.namesAda())
	}
	gate.await("her key is destroyed", func() bool { return gate.People.Replica().Erased(ada, 0) })
	require.Zero(t, gate.restart().Gallery.Count())
	require.True(t, office.admits(ada))

	require.NoError(t, lobby.restart().heedRole())
	require.False(t, lobby.namesAda())
	_, err := lobby.Leave(Keep, nothing)
	require.NoError(t, err)
	require.True(t, lobby.admits(ada))
}

func TestADoorLetsNobodyInUntilItHasCaughtUp(t *testing.T) {
	t.Parallel()
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office, gate := newDevice(t, "office", broker), newDevice(t, "gate", broker)
	require.NoError(t, office.Found())
	office.connect().await("it connects", func() bool { return office.Status().Connected })
	invitation, err := office.Invite()
	require.NoError(t, err)
	// It is admitted, but its node does not run.
	gate.Start(Daemon{Dial: gate.dialler()})
	require.NoError(t, gate.node.Join(t.Context(), invitation.Code))
	require.ErrorContains(t, gate.restart().Held(), "yet to get")
	gate.connect().await("it has caught up", func() bool { return gate.Held() == nil })
}

func TestADeviceThatHasLostItsPlaceNamesNobody(t *testing.T) {
	t.Parallel()
	office, _ := twoManagers(t)
	ada := office.enrolAda(office)
	office.awaitStep()
	office.stop()
	require.NoError(t, office.replica.SetState(nil))
	var err error
	office.Member, err = Open(office.Options)
	require.ErrorIs(t, err, errLostPlace)
	require.False(t, office.namesAda())
	require.Error(t, office.Held())
	require.NoError(t, office.Found())
	require.True(t, office.restart().admits(ada))
}

// tear makes a change and loses it from both copies, so that the store must withhold what it touched.
func (d *device) tear(change store.Delivery) {
	d.stop()
	log := filepath.Join(d.dir, "people.log")
	before, err := os.Stat(log)
	require.NoError(d, errors.Join(err, d.People.Replica().Receive(change)))
	d.close()
	require.NoError(d, errors.Join(os.Truncate(log, before.Size()), os.Remove(filepath.Join(d.dir, "people.db"))))
	d.open()
	require.Contains(d, d.People.Repairs()[0], "was damaged too")
}

func TestWhatARepairWithholdsComesBackFromTheSite(t *testing.T) {
	t.Parallel()
	office, lobby := twoManagers(t)
	gate := newDevice(t, "gate", office.broker).connect()
	office.admit(gate)
	// Her id decides what else is withheld with her, which must not be a device's place in the site.
	const ada = "paaaaaaaaaaaaaaa"
	person := store.Person{ID: ada, Name: "Ada"}
	require.NoError(t, office.Gallery.Admit([]store.Person{person}, func() error { return office.People.Commit(store.Batch{Create: []store.Person{person}}) }))
	require.Equal(t, ada, office.enrolAda(office, lobby, gate))
	_, err := office.Book.SetHoliday(access.Holiday{Name: "New Year", From: "2027-01-01"})
	require.NoError(t, err)
	office.awaitStep()

	for _, d := range []*device{gate, lobby} {
		held, err := d.People.Replica().Holding(ada)
		require.NoError(t, err)
		d.tear(store.Delivery{People: []store.Holding{held}, Policy: []byte("{}")})
		require.False(t, d.admits(ada))
		d.connect().await("she is back, with the rules", func() bool { return d.admits(ada) && len(d.Book.Policy().Holidays) == 1 })
	}
	office.awaitStep()
	require.True(t, office.admits(ada) && gate.admits(ada))
	require.Len(t, office.Book.Policy().Holidays, 1)
}

func TestASiteOutlivesItsFounder(t *testing.T) {
	t.Parallel()
	office, lobby := twoManagers(t)
	gate := newDevice(t, "gate", office.broker).connect()
	office.admit(gate)
	ada := office.enrolAda(lobby, gate)
	office.stop()

	_, err := lobby.Leave(Keep, nothing)
	require.NoError(t, errors.Join(err, lobby.Found()))
	_, err = gate.Leave(Erase, nothing)
	require.NoError(t, err)
	lobby.admit(gate)
	require.True(t, lobby.admits(ada) && gate.admits(ada))
	_, err = lobby.Gallery.Remove(ada)
	require.NoError(t, err)
	gate.await("her removal comes", func() bool { return !gate.namesAda() })
}

func TestFoundingAndLeavingChangeNobodysDoors(t *testing.T) {
	t.Parallel()
	d := newDevice(t, "hall", nil)
	ada := d.add("Ada", access.Lists{Doors: []string{"front"}})
	require.NoError(t, d.Found())
	require.True(t, d.opensFor(ada))

	// Its name in the site stays, whatever the configuration says.
	d.name = "vault"
	require.True(t, d.restart().opensFor(ada))
	require.Equal(t, access.Doors{"hall/front"}, d.Book.Doors())

	require.NoError(t, d.SetLockdown(true))
	require.Error(t, d.restart().Held())
	_, err := d.Leave(Keep, nothing)
	require.NoError(t, err)
	require.True(t, d.restart().opensFor(ada))
	require.NoError(t, d.Found())
	require.NoError(t, d.Held(), "the old site's lockdown")
}

func TestACrashWhileLeavingKeepsNoneOfTheSitesPeople(t *testing.T) {
	t.Parallel()
	d := newDevice(t, "hall", nil)
	ada := d.add("Ada", access.Lists{})
	require.NoError(t, d.Found())
	require.NoError(t, d.clearWhen(replica.Left))
	require.Equal(t, 1, d.restart().Gallery.Count(), "it has not left yet")
	require.NoError(t, d.node.Leave())
	require.Zero(t, d.restart().Gallery.Count())
	_, err := d.People.Get(ada)
	require.ErrorIs(t, err, store.ErrNotFound)
}

func TestStaleDevicesAreAFault(t *testing.T) {
	members := []fleet.Member{
		{ID: "m", Name: "office", Role: fleet.Founder, Current: true}, {ID: "a", Name: "gate", Role: fleet.Door, Stale: time.Hour},
		{ID: "b", Name: "yard", Role: fleet.Door, Stale: fleet.Never}, {ID: "c", Name: "stolen", Role: fleet.Expelled, Stale: time.Hour},
		{ID: "d", Name: "busy", Role: fleet.Door, Stale: time.Second},
	}
	manager := fleet.Status{ID: "m", Role: fleet.Founder, Members: members}
	require.Regexp(t, ": gate$", staleFault(manager, time.Second))
	require.Regexp(t, ": gate, yard$", staleFault(manager, time.Hour))
	require.ErrorContains(t, staleFault(fleet.Status{ID: "a", Role: fleet.Door, Members: members}, 0), "this door")
	require.NoError(t, staleFault(fleet.Status{ID: "d", Role: fleet.Door, Members: members}, time.Hour))
}
