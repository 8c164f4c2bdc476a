package cameras

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/config"
	"lintel/agent/refusal"
	"lintel/capture"
	"lintel/face"
	"lintel/secret"
	"lintel/store"
)

func open(t *testing.T, file ...config.Camera) (*List, *store.People) {
	people, err := store.OpenPeople(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = people.Close() })
	l, err := Open(people, file)
	require.NoError(t, err)
	return l, people
}

func TestOnlyNetworkSourcesCanBeSet(t *testing.T) {
	l, _ := open(t)
	_, err := l.Add(Edit{Name: "porch", URL: new("rtsp://127.0.0.1/a")})
	require.NoError(t, err)
	for _, url := range []string{"", "gst:videotestsrc", " gst:souphttpsrc location=http://127.0.0.1", "usb:0", "csi:0", "/dev/video0", "clip.mp4", "file:///clip.mp4", "file://localhost/clip.mp4"} {
		_, addErr := l.Add(Edit{Name: "other", URL: &url})
		_, _, changeErr := l.Change(Edit{Name: "porch", URL: &url})
		_, tryErr := l.Try(Edit{URL: &url})
		for _, err := range []error{addErr, changeErr, tryErr} {
			require.Equal(t, refusal.Invalid, refusal.KindOf(err), url)
		}
	}
	require.Len(t, l.All(), 1)
}

func TestAPasswordNeverGoesToAnotherAddress(t *testing.T) {
	l, _ := open(t)
	certificates := []string{"", strings.Repeat("ab", 32)}
	rapid.Check(t, func(t *rapid.T) {
		first := Edit{Name: "porch", URL: new("rtsps://127.0.0.1/a"), User: new("admin"), Password: new("hunter2")}
		if rapid.Bool().Draw(t, "in the URL") {
			first = Edit{Name: "porch", URL: new("rtsps://admin:hunter2@127.0.0.1/a")}
		}
		_, err := l.Add(first)
		require.NoError(t, err)
		defer func() { require.NoError(t, l.Remove("porch")) }()

		url := rapid.SampledFrom([]string{"rtsps://127.0.0.1/a", "rtsp://127.0.0.1/a", "rtsps://127.0.0.2/a", "rtsps://admin@127.0.0.1:1/a"}).Draw(t, "url")
		e := Edit{Name: "porch", URL: &url, Fingerprint: new(rapid.SampledFrom(certificates).Draw(t, "certificate"))}
		if rapid.Bool().Draw(t, "user") {
			e.User = new("admin")
		}
		tried, err := l.Try(e)
		require.NoError(t, err)
		changed, keys, err := l.Change(e)
		require.NoError(t, err)
		require.True(t, tried.SameSource(changed))
		require.Equal(t, "admin", changed.Login().User)
		unmoved := url == "rtsps://127.0.0.1/a" && *e.Fingerprint == ""
		require.Equal(t, unmoved, len(keys) == 0)
		require.Equal(t, unmoved, strings.Contains(changed.URL.Reveal()+changed.Password.Reveal(), "hunter2"))
	})
}

func TestAMaskedURLIsNeverSaved(t *testing.T) {
	l, _ := open(t)
	const url = "http://127.0.0.1/video?key=hunter2"
	c, err := l.Add(Edit{Name: "porch", URL: new(url)})
	require.NoError(t, err)
	c, _, err = l.Change(Edit{Name: "porch", URL: new(c.Source().String())})
	require.NoError(t, err)
	require.Equal(t, url, c.URL.Reveal())
	_, _, err = l.Change(Edit{Name: "porch", URL: new(strings.Replace(c.Source().String(), ".1/", ".2/", 1))})
	require.ErrorContains(t, err, "type all of it again")
}

func TestTheFileLocksOnlyWhatItSets(t *testing.T) {
	file := config.Camera{Name: "front", URL: secret.New("usb:0"), Given: config.Given{"url", "night_match"}}
	l, people := open(t, file)
	for _, e := range []Edit{{URL: new("rtsp://127.0.0.1/a")}, {Password: new("a")}, {NightMatch: new(true)}} {
		e.Name = "front"
		_, _, err := l.Change(e)
		require.Equal(t, refusal.Conflict, refusal.KindOf(err))
	}
	require.Equal(t, refusal.Conflict, refusal.KindOf(l.Remove("front")))
	_, _, err := l.Change(Edit{Name: "front", Zone: &face.Zone{Left: 1, Right: 0.5, Bottom: 1}})
	require.ErrorContains(t, err, "zone: ")
	zone := face.Zone{Right: 0.5, Bottom: 1}
	_, keys, err := l.Change(Edit{Name: "front", URL: new("usb:0"), NightMatch: new(false), Zone: &zone})
	require.NoError(t, err)
	require.Equal(t, []string{"zone"}, keys)

	reopened := func(file ...config.Camera) []Camera {
		l, err := Open(people, file)
		require.NoError(t, err)
		return l.All()
	}
	require.Equal(t, zone, reopened(file)[0].Zone)
	file.Given = append(file.Given, "zone")
	require.Zero(t, reopened(file)[0].Zone, "the file wins")
	require.Empty(t, reopened(), "a zone is no camera")
}

func TestATurnIsKeptAndStartsTheCameraAgain(t *testing.T) {
	file := config.Camera{Name: "front", URL: secret.New("csi:0"), Mirror: true, Given: config.Given{"url", "mirror"}}
	l, people := open(t, file)
	before := l.All()[0]
	_, _, err := l.Change(Edit{Name: "front", Rotate: new(45)})
	require.ErrorContains(t, err, "rotate: ")
	_, _, err = l.Change(Edit{Name: "front", Mirror: new(false)})
	require.Equal(t, refusal.Conflict, refusal.KindOf(err))
	after, keys, err := l.Change(Edit{Name: "front", Rotate: new(270), Mirror: new(true)})
	require.NoError(t, err)
	require.Equal(t, []string{"rotate"}, keys)
	require.False(t, after.SameSource(before))
	l, err = Open(people, []config.Camera{file})
	require.NoError(t, err)
	require.Equal(t, capture.Turn{Rotate: 270, Mirror: true}, l.All()[0].Source().Turn)
}
