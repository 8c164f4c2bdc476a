package preview

import (
	"bufio"
	"context"
	"image/jpeg"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/watch"
	"lintel/capture/wire"
)

const redSource = "gst:videotestsrc is-live=true pattern=red ! video/x-raw,width=320,height=240"

func (r *rig) open(route string) io.Reader {
	response, err := http.Get(r.url + door + route)
	require.NoError(r.tb, err)
	r.tb.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(r.tb, http.StatusOK, response.StatusCode)
	return response.Body
}

func requireRed(t *testing.T, data io.Reader) {
	picture, err := jpeg.Decode(data)
	require.NoError(t, err)
	require.Equal(t, 320, picture.Bounds().Dx())
	red, green, blue, _ := picture.At(160, 120).RGBA()
	require.InDeltaSlice(t, []uint32{255, 0, 0}, []uint32{red >> 8, green >> 8, blue >> 8}, 8)
}

func TestPlainStreamsLastAsLongAsTheSignIn(t *testing.T) {
	signIn, signOut := context.WithCancel(t.Context())
	r := startLive(t, redSource, Options{Alive: func(*http.Request) context.Context { return signIn }})
	requireRed(t, strings.NewReader(ask(t, http.MethodGet, r.url+door+"/snapshot", "").body))

	events := bufio.NewReader(r.open("/scenes"))
	require.Zero(t, r.wish())
	pictures := r.open("/mjpeg")
	require.Equal(t, wire.Wish{JPEG: true}, r.wish())
	r.feed.Show(watch.Scene{Time: time.Now(), Faces: []watch.Seen{{Name: "Zoë\r\n\r\n100%"}}})
	const name = `"name":"Zoë\r\n\r\n100%"`

	var scene string
	for parts := multipart.NewReader(pictures, boundary); scene == ""; {
		part, err := parts.NextPart()
		require.NoError(t, err)
		requireRed(t, part)
		scene, err = url.PathUnescape(part.Header.Get("X-Scene"))
		require.NoError(t, err)
	}
	require.Contains(t, scene, name)
	event, err := events.ReadString(']')
	require.NoError(t, err)
	require.Contains(t, event, "\n\ndata: {")

	signOut()
	rest, err := io.ReadAll(io.MultiReader(events, pictures))
	require.NoError(t, err)
	require.Contains(t, string(rest), name)
	eventually(t, func() bool { return r.Viewers() == 0 })
}

func TestAViewerWhoReadsNothingHoldsNothingUp(t *testing.T) {
	t.Parallel()
	r := startLive(t, "gst:videotestsrc is-live=true pattern=snow ! video/x-raw,width=1280,height=720,framerate=15/1", Options{})
	r.open("/mjpeg")
	for deadline := time.Now().Add(2 * patience); r.Viewers() > 0; {
		require.True(t, time.Now().Before(deadline), "the viewer was never dropped")
		frame, err := r.camera.Snapshot(t.Context())
		require.NoError(t, err)
		r.feed.Show(watch.Scene{Time: frame.Time})
		time.Sleep(50 * time.Millisecond)
	}
	require.Zero(t, r.camera.Stats().Restarts)
}

func TestTheChildMakesNothingWithoutAViewer(t *testing.T) {
	r := startLive(t, smallTestSource, Options{})
	var made atomic.Int64
	r.camera.Tap().Receive(func(p wire.Picture, at time.Time) {
		made.Add(1)
		r.feed.receive(p, at)
	})
	madeInTenFrames := func() int64 {
		before, frames := made.Load(), r.camera.Stats().Frames
		eventually(t, func() bool { return r.camera.Stats().Frames > frames+10 })
		return made.Load() - before
	}
	require.Zero(t, madeInTenFrames())
	viewer := join(t, r.url)
	viewer.next()
	require.NoError(t, viewer.peer.Close())
	eventually(t, func() bool { return r.Viewers() == 0 })
	madeInTenFrames() // one may be on its way
	require.Zero(t, madeInTenFrames())
	require.Positive(t, made.Load())
}

// Whatever is lost or broken off, each frame sent is a key frame or follows the last of its coding.
func TestAViewerGetsOnlyWhatItCanDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, counts := newViewer(video), map[wire.Coding]uint32{}
		v.pictures = make(chan *picture, 2)
		codings := rapid.SampledFrom([]wire.Coding{wire.Original, wire.Encoded, wire.JPEG})
		var last picture
		t.Repeat(map[string]func(*rapid.T){
			"frame": func(t *rapid.T) {
				coding := codings.Draw(t, "coding")
				counts[coding]++
				v.offer(&picture{Picture: wire.Picture{Coding: coding, Key: rapid.Bool().Draw(t, "key"), Parts: [][]byte{{1}}}, stamp: counts[coding]})
			},
			"break": func(t *rapid.T) {
				coding := codings.Draw(t, "coding")
				counts[coding]++
				v.offer(&picture{Picture: wire.Picture{Coding: coding}})
			},
			"loss": func(*rapid.T) { v.needsKey = true },
			"send": func(t *rapid.T) {
				if len(v.pictures) > 0 {
					p := <-v.pictures
					require.NotEqual(t, wire.JPEG, p.Coding)
					require.True(t, p.Key || p.Coding == last.Coding && p.stamp == last.stamp+1)
					last = *p
				}
			},
			"": func(t *rapid.T) {
				require.True(t, v.source != 0 || v.needsKey, "a viewer with no video must ask for some")
			},
		})
	})
}
