package inference

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
	"lintel/testkit"
)

func realEngine(tb testing.TB, form models.Form) *Engine {
	library, err := models.Open(tb.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(tb, "mirror"), Form: form})
	require.NoError(tb, err)
	engine := NewEngine(tb.Context(), library, Options{})
	tb.Cleanup(engine.Close)
	return engine
}

func picture(tb testing.TB, path string) face.Image {
	p, err := photo.Read(testkit.Shared(tb, path))
	require.NoError(tb, err)
	return p
}

func TestThePipelineAgreesWithTheReference(t *testing.T) {
	var reference struct {
		Pipeline struct {
			Box    [4]float32    `json:"box_xywh"`
			Points [5][2]float32 `json:"five_points"`
		}
	}
	text, err := os.ReadFile(testkit.Shared(t, "reference/outputs.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &reference))
	want, frame := reference.Pipeline, picture(t, "reference/frame.png")

	// The reference crops at whole pixels, so even float may differ by one.
	for form, pixels := range map[models.Form]float32{models.Float: 1, models.Int8: 1.5} {
		engine := realEngine(t, form)
		found, err := engine.Detect(frame, detectableWidth)
		require.NoError(t, err)
		require.Greater(t, found[0].Box.IoU(face.Box{X: want.Box[0], Y: want.Box[1], W: want.Box[2], H: want.Box[3]}), 1-pixels/20, form)
		inItsCrop, err := engine.landmarksIn(frame, square(found[0].Box, 1.1))
		require.NoError(t, err)
		inOurs, err := engine.Landmarks(frame, found[0].Box)
		require.NoError(t, err)
		for i, xy := range want.Points {
			p := face.Point{X: xy[0], Y: xy[1]}
			require.Less(t, p.Distance(inItsCrop.Five()[i]), pixels, form)
			require.Less(t, p.Distance(inOurs.Five()[i]), float32(2), form)
		}
	}
}

func TestSurveyFindsAFaceWhicheverWayItLies(t *testing.T) {
	engine := realEngine(t, models.Int8)
	for _, file := range []string{"clip_people/B/milk.jpg", "lfpw/image_0001.jpg", "lfpw/image_0009.jpg", "chokepoint/people/35/frame_721.jpg"} {
		p := picture(t, "datasets/"+file)
		upright, err := engine.Survey(p)
		require.NoError(t, err)
		box := upright.Views[0].Box
		for range 3 {
			box = face.Box{X: float32(p.Height) - box.Y - box.H, Y: box.X, W: box.H, H: box.W}
			p, _ = raster.Turn(p)
			still, err := engine.Survey(p)
			require.NoError(t, err)
			require.Greater(t, still.PhotoBox(still.Views[0]).IoU(box), float32(0.9), file)
		}
	}
}

func TestASoftUprightFaceCostsOneSearchAndAnUpsideDownOneIsStillTurned(t *testing.T) {
	engine := realEngine(t, models.Int8)
	soft, err := photo.Read(testkit.FFmpeg(t, "soft.png", "-vf trim=start_frame=16 -frames:v 1", testkit.Clip(t, "bird")))
	require.NoError(t, err)
	var still Still
	searches := runs(engine, models.FaceBoxes, func() { still, err = engine.Survey(soft) })
	require.NoError(t, err)
	require.Less(t, still.clarity, float32(uprightClarity))
	require.Equal(t, 1, searches)
	for known, windows := range map[bool]int{false: 2, true: 0} {
		require.Equal(t, windows, runs(engine, models.YuNet, func() { _, err = engine.SurveyAmong(soft, func(*View) bool { return known }) }))
		require.NoError(t, err)
	}

	turned, _ := raster.Turn(soft)
	turned, _ = raster.Turn(turned)
	still, err = engine.Survey(turned)
	require.NoError(t, err)
	require.Equal(t, soft, still.Picture)
}

// runs counts how often work runs a network.
func runs(engine *Engine, of models.ID, work func()) (count int) {
	engine.Tap = func(id models.ID, _ face.Image) {
		if id == of {
			count++
		}
	}
	work()
	return count
}

func TestOnlyAFaceOffItsMarkGetsASecondPassForLandmarks(t *testing.T) {
	engine, frame := realEngine(t, models.Int8), picture(t, "datasets/clip_people/B/milk.jpg")
	found, err := engine.Detect(frame, 48)
	require.NoError(t, err)
	box, aside := found[0].Box, found[0].Box
	aside.X += box.W / 4

	var want, got face.Landmarks
	require.Equal(t, 1, runs(engine, models.PFLD, func() { want, err = engine.Landmarks(frame, box) }))
	require.NoError(t, err)
	require.Equal(t, 2, runs(engine, models.PFLD, func() { got, err = engine.Landmarks(frame, aside) }))
	require.NoError(t, err)
	for i, point := range want.Five() {
		require.Less(t, point.Distance(got.Five()[i]), 0.03*box.W)
	}
}

func TestLivenessOnItsMakersSamples(t *testing.T) {
	engine := realEngine(t, models.Int8)
	for name, live := range map[string]bool{"T1": true, "F1": false, "F2": false} {
		still, err := engine.Survey(picture(t, minivisionSample(name)))
		require.NoError(t, err)
		score, err := engine.Live(still.Picture, still.Views[0])
		require.NoError(t, err)
		require.Equal(t, live, score > 0.5, "%s scores %v", name, score)
	}
}

func TestNoFaceInThePhotoOfAPrintIsLive(t *testing.T) {
	engine := realEngine(t, models.Int8)
	// In each, the hand that holds the print is taken for a face.
	for _, file := range []string{"0003/0003_01_01_03_389.jpg", "0003/0003_01_03_03_392.jpg"} {
		still, err := engine.Survey(picture(t, "datasets/nuaa/print/"+file))
		require.NoError(t, err)
		require.Len(t, still.Views, 2)
		for _, view := range still.Views {
			score, err := engine.LiveIfUsable(view, MatchLimits(48))
			require.NoError(t, err)
			require.Less(t, score, float32(0.1), file)
		}
	}
}

func TestHeadPoseRecoversATurnedHead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		angle := func(name string) (degrees, sin, cos float64) {
			degrees = rapid.Float64Range(-50, 50).Draw(t, name)
			sin, cos = math.Sincos(degrees * math.Pi / 180)
			return degrees, sin, cos
		}
		yaw, sy, cy := angle("yaw")
		pitch, sp, cp := angle("pitch")
		roll, sr, cr := angle("roll")
		var points face.Landmarks
		for _, m := range meanHead {
			x, y, z := m.at[0], m.at[1], m.at[2]
			y, z = y*cp+z*sp, z*cp-y*sp // the nose, which has a negative z, goes up
			x = x*cy - z*sy             // and to the right
			points[m.landmark] = face.Point{X: float32(300 + 2*(x*cr-y*sr)), Y: float32(200 + 2*(x*sr+y*cr))}
		}
		pose := headPose(&points)
		require.InDeltaSlice(t, []float64{yaw, pitch, roll}, []float32{pose.Yaw, pose.Pitch, pose.Roll}, 0.1)
	})
}

func TestSurroundingsStayInsideTheFrame(t *testing.T) {
	frame := face.Box{W: 640, H: 480}
	require.Equal(t, [4]int{0, 140, 200, 200}, surroundings(face.Box{X: 0, Y: 190, W: 100, H: 100}, 2, frame).Pixels())
	require.Equal(t, [4]int{160, 0, 480, 480}, surroundings(face.Box{X: 440, Y: 0, W: 200, H: 200}, 4, frame).Pixels())
}

func TestForeground(t *testing.T) {
	view := func(x, width, confidence float32) *View {
		return &View{Detection: face.Detection{Box: face.Box{X: x, W: width, H: width}, Confidence: confidence}}
	}
	main, left := view(200, 100, 1), view(0, 70, 1)
	for _, views := range [][]*View{{main}, {main, view(0, 30, 1)}, {view(0, 120, 0.6), main}} {
		require.Equal(t, []*View{main}, foreground(views))
	}
	require.Equal(t, []*View{left, main}, foreground([]*View{main, left}))
}

func TestOnlyALargeAndDetailedFaceIsPosed(t *testing.T) {
	engine := realEngine(t, models.Int8)
	posed := func(p face.Image) bool {
		view, err := engine.Portrait(p, 0, EnrolLimits())
		require.NoError(t, err)
		return view.Traits.Posed
	}
	resized := func(p face.Image, by float32) face.Image {
		out := face.NewImage(int(by*float32(p.Width)), int(by*float32(p.Height)))
		raster.WarpSmooth(out, p, raster.Stretch(p.Bounds(), out.Width, out.Height))
		return out
	}
	selfie := picture(t, minivisionSample("T1"))
	require.True(t, posed(selfie))
	require.False(t, posed(resized(selfie, 0.5)))
	require.False(t, posed(resized(resized(selfie, 0.5), 3)))
}

func minivisionSample(name string) string {
	return "mirror/minivision-ai/Silent-Face-Anti-Spoofing/b6d5f04ad78778917853b25c778acef6d5626d15/images/sample/image_" + name + ".jpg"
}
