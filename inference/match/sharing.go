package match

import (
	"math"

	"lintel/face"
)

const (
	// Tones this far apart share nothing, and at half the distance everything. At
	// a door they must differ more, since its light changes with the hour.
	apart, apartAtADoor = 1.3, 1.6
)

// sharing estimates, from 0 to 1, how much of its camera and light a template
// shares with a probe. Nobody says where a photo came from, so it is read from
// the pictures, and doubt counts as sharing.
func (l Level) sharing(template, probe *face.Traits) float32 {
	if probe.Video && l.mayBeFrame(template, probe.Picture) || probe.Grey {
		return 1
	}
	limit := float32(apart)
	if probe.Video {
		limit = apartAtADoor
	}
	t, p := &template.Tone, &probe.Tone
	shared := max(
		face.Ramp(toneDistance(t, p), limit, limit/2),
		// Flat or dim pictures are alike whatever their colour.
		min(face.Ramp(t.Contrast, 26, 20), face.Ramp(p.Contrast, 40, 30)),
		min(face.Ramp(t.Brightness, 100, 80), face.Ramp(p.Brightness, 130, 110)),
	)
	if !probe.Video {
		// A photo opens no door, so there partial evidence counts for less.
		shared *= shared
	}
	if template.Grey {
		return max(shared, 0.5)
	}
	return shared
}

// mayBeFrame reports whether a template could be from a camera with frames of
// that size, perhaps cropped, enlarged or retouched since. Relaxed gives a small
// or soft photo the benefit of the doubt, and leaves it to its tone.
func (l Level) mayBeFrame(template *face.Traits, frame [2]int) bool {
	width, height := float32(template.Picture[0]), float32(template.Picture[1])
	sameShape := math.Abs(float64(width*float32(frame[1])/(height*float32(frame[0])))-1) < 0.02
	return template.Video || template.Picture == frame || !template.Posed && l != Relaxed || sameShape && template.Width < width/5
}

// toneDistance counts each difference in units of how much it varies between
// faces in front of one camera.
func toneDistance(a, b *face.Tone) float32 {
	var sum float32
	for _, d := range [...]float32{
		(a.Skin[0] - b.Skin[0]) / 0.08, (a.Skin[1] - b.Skin[1]) / 0.16,
		(a.Shade[0] - b.Shade[0]) / 0.16, (a.Shade[1] - b.Shade[1]) / 0.24,
		(a.Contrast - b.Contrast) / max(1, a.Contrast+b.Contrast) / 0.3,
	} {
		sum += d * d
	}
	return float32(math.Sqrt(float64(sum)))
}
