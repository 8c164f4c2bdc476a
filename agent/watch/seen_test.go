package watch

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/gallery"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/models"
	"lintel/inference/raster"
	"lintel/testkit"
)

// stage is a camera that shows a photo of one person, moved and lit at will.
type stage struct {
	*testing.T
	engines *inference.Pool
	watcher *Watcher
	photo   face.Image
	now     time.Time
	// seen is when a face was last in a scene.
	seen time.Time
}

func newStage(t *testing.T) *stage {
	library, err := models.Open(t.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(t, "mirror")})
	require.NoError(t, err)
	s := &stage{T: t, engines: inference.NewPool(t.Context(), library, inference.Options{}, 1), now: time.Unix(1e9, 0)}
	t.Cleanup(s.engines.Close)
	s.photo, err = photo.Read(testkit.Shared(t, "datasets/clip_people/B/milk.jpg"))
	require.NoError(t, err)
	s.watcher = New(Options{
		Settings: Settings{MinFace: 48}, Tracks: new(atomic.Int64),
		Search: func(face.Sample) (gallery.Result, error) { return gallery.Result{}, nil },
		Show: func(scene Scene) {
			if len(scene.Faces) > 0 {
				s.seen = scene.Time
			}
		},
	})
	return s
}

// away is a shift that puts the person out of the picture.
const away = 420

// show gives a frame after a pause, and reports whether a face was seen in it.
func (s *stage) show(pause time.Duration, shift, light float32) bool {
	s.now = s.now.Add(pause)
	frame := face.Frame{Image: face.NewImage(s.photo.Width, s.photo.Height), Time: s.now}
	raster.Warp(frame.Image, s.photo, raster.Affine{XX: 1, YY: 1, X0: shift})
	noise := rand.NewPCG(1, uint64(s.now.UnixMilli()))
	for i, v := range frame.Pix {
		frame.Pix[i] = byte(min(250, float32(v)*light)) + byte(noise.Uint64()%4)
	}
	_, err := s.watcher.Step(s.engines, frame)
	require.NoError(s, err)
	return s.seen.Equal(s.now)
}

func TestSomeoneWhoStandsStillStaysSeen(t *testing.T) {
	s := newStage(t)
	for i := range 30 {
		require.True(t, s.show(200*time.Millisecond, 0, 1), "frame %d", i)
	}
}

func TestSomeoneWhoCreepsInIsSeen(t *testing.T) {
	s := newStage(t)
	require.False(t, s.show(0, away, 1))
	// At 15 pixels a second, until the face is just inside the picture.
	seen := false
	for shift := float32(370); shift >= 280; shift -= 3 {
		seen = s.show(200*time.Millisecond, shift, 1)
	}
	require.True(t, seen)
}

func TestSomeoneWhoAppearsInTheDarkIsSeenAtOnce(t *testing.T) {
	const dusk = 0.15
	s := newStage(t)
	for range 5 {
		require.False(t, s.show(examineEvery, away, dusk))
	}
	require.True(t, s.show(examineEvery, 0, dusk))
}

func TestSomeoneWhoEmergesTooGentlyToStirIsSeen(t *testing.T) {
	s := newStage(t)
	seen := false
	// No pixel gains as much as minChange between two glances.
	for light := float32(0); light < 0.2; light += 0.008 {
		seen = s.show(glanceEvery/2, 0, light)
	}
	require.True(t, seen)
}
