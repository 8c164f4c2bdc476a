package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
	"lintel/testkit/osdptest"
	"lintel/testkit/rtspcam"
)

func TestFromAClipToAnOSDPPanelAndBack(t *testing.T) {
	s := newSite(t)
	bus, camera := osdptest.NewBus(t), rtspcam.New(t, rtspcam.Options{})
	s.configure(fmt.Sprintf(`cameras: [{name: front, url: %q}]
doors: [{name: front, camera: front, asks: face, osdp: {port: %q, address: 3, commissioning: true}}]
`, camera.URL(), bus.Port))
	s.enrolClipPeople("A", "B")
	run[any](s, "people", "set", "A", "--door", "front", "--card", "212:7041")
	run[any](s, "people", "set", "B", "--door", "front", "--card", "22:27191")
	awaitEvent := func(what string, is func(event.Event) bool) {
		s.eventually(what, func() bool { return slices.ContainsFunc(s.journal(), is) })
	}
	awaitVerdict := func(name string, verdict event.Change) {
		awaitEvent(name+" has a verdict", func(e event.Event) bool {
			return e.Movement != nil && e.Change == verdict && e.Person.Name == name
		})
	}

	first := s.serve()
	awaitEvent("commissioning is a fault", func(e event.Event) bool { return strings.Contains(e.Reason, "being commissioned") })
	panel := bus.StartCommissioningPanel(3, osdptest.Key)
	panel.Await("default key")
	panel.Await("secure")
	s.awaitFrames()
	s.eventually("nothing is at fault", func() bool { return len(s.status().Faults) == 0 })
	panel.Stop()
	first.stop()

	second := s.serve()
	panel = bus.StartPanel(3, osdptest.Key)
	panel.Await("secure")
	s.awaitFrames()
	// These are the bits that the readers' manuals give for the two cards.
	const cardOfA, cardOfB = "card Wiegand 26 ea0dc080", "card Wiegand 26 8b351b80"
	ended := camera.Play(testkit.Clip(t, "yes"))
	panel.Await(cardOfA)
	panel.Order("flash Green")
	awaitVerdict("A", event.PanelGranted)
	<-ended
	<-camera.Play(testkit.Clip(t, "eat")) // a stranger
	camera.Play(testkit.Clip(t, "bird"))
	panel.Await(cardOfB)
	panel.Order("flash Red")
	awaitVerdict("B", event.PanelDenied)
	panel.Await("LED Ok")

	second.stop()
	require.Equal(t, []string{"secure", "status 0000", cardOfA, "LED Ok", cardOfB, "LED Ok"}, panel.Told())
	require.NotContains(t, types(s.journal()), event.Granted, "only the panel grants")
	for _, secret := range []string{osdptest.Key, "212:7041", "13900673"} {
		require.NotContains(t, first.output()+second.output()+s.try("events", "--json").stdout, secret)
	}
}
