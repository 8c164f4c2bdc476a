package eval

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lintel/face"
	"lintel/inference"
)

const (
	// failedNME is the error from which a face is a failure, and where the CED ends.
	failedNME = 0.1
	// missedNME is the error of a face that was not found.
	missedNME = 1
	// sameFaceOverlap tells the labelled face from others in its picture. It is
	// low because a box holds the forehead and the points do not.
	sameFaceOverlap = 0.2
)

// LandmarksReport is the outcome of finding landmarks.
type LandmarksReport struct {
	Pictures    int     `json:"pictures"`
	NoFace      int     `json:"no_face"`
	NME         float64 `json:"nme"`
	FailureRate float64 `json:"failure_rate"`
	AUC         float64 `json:"auc"`

	fits []fit // the worst first
}

// fit is a picture's labelled points and, unless the face was missed, those found.
type fit struct {
	file         string
	truth, found []face.Point
}

// layout lists those of the network's points that a label of that many has.
func layout(points int) (indices []int) {
	if points == len(face.Landmarks{}) {
		for i := range points {
			indices = append(indices, i)
		}
		return indices
	}
	return []int{
		0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, // jaw
		33, 34, 35, 36, 37, 42, 43, 44, 45, 46, // brows
		51, 52, 53, 54, 55, 56, 57, 58, 59, // nose
		60, 61, 63, 64, 65, 67, 68, 69, 71, 72, 73, 75, // eyes
		76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, // mouth
	}
}

func (f fit) eyeSpan() float32 {
	indices := layout(len(f.truth))
	return f.truth[slices.Index(indices, face.LeftEyeOuter)].Distance(f.truth[slices.Index(indices, face.RightEyeOuter)])
}

// nme is the mean error over the distance between the outer corners of the eyes.
func (f fit) nme() float64 {
	if f.found == nil {
		return missedNME
	}
	var sum float64
	for i, p := range f.truth {
		sum += float64(p.Distance(f.found[i]))
	}
	return sum / float64(len(f.truth)) / float64(f.eyeSpan())
}

func (f fit) bounds() face.Box {
	var all face.Landmarks
	for i := range all {
		all[i] = f.truth[i%len(f.truth)]
	}
	return all.Bounds()
}

// Landmarks measures the points found in dir's pictures against the .pts file beside each.
func (r Runner) Landmarks(ctx context.Context, dir string) (*LandmarksReport, error) {
	fits, err := readFits(dir)
	if err != nil {
		return nil, err
	}
	if fits, err = survey(ctx, r, "pictures", fits, func(f fit) string { return f.file }, findPoints); err != nil {
		return nil, err
	}
	return judgeFits(fits), nil
}

func findPoints(_ *inference.Engine, f fit, still inference.Still) (fit, error) {
	scale, err := labelScale(f.file, still.Picture)
	for i, p := range f.truth {
		f.truth[i] = face.Point{X: p.X * scale, Y: p.Y * scale}
	}
	var boxes []face.Box
	for _, v := range still.Views {
		boxes = append(boxes, still.PhotoBox(v))
	}
	if at := mostOverlapped(boxes, f.bounds(), sameFaceOverlap); at >= 0 {
		for _, i := range layout(len(f.truth)) {
			// As a box of no size, a point too is turned back with the photo.
			point := inference.View{Detection: face.Detection{Box: face.BoxAround(still.Views[at].Landmarks[i], 0, 0)}}
			f.found = append(f.found, still.PhotoBox(&point).Centre())
		}
	}
	return f, err
}

func judgeFits(fits []fit) *LandmarksReport {
	slices.SortStableFunc(fits, func(a, b fit) int { return cmp.Compare(b.nme(), a.nme()) })
	report, count, failed := &LandmarksReport{Pictures: len(fits), fits: fits}, float64(len(fits)), 0
	for _, f := range fits {
		nme := f.nme()
		report.NME += nme / count
		report.AUC += max(0, 1-nme/failedNME) / count
		if nme >= failedNME {
			failed++
		}
		if f.found == nil {
			report.NoFace++
		}
	}
	report.FailureRate = share(failed, len(fits))
	return report
}

func readFits(dir string) (fits []fit, err error) {
	files, err := filesEnding(dir, "")
	if err != nil {
		return nil, err
	}
	stem := func(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }
	pictures := map[string]string{}
	for _, file := range files {
		if isPicture(file) {
			pictures[stem(file)] = file
		}
	}
	for _, file := range files {
		if !strings.EqualFold(filepath.Ext(file), ".pts") {
			continue
		}
		f := fit{file: pictures[stem(file)]}
		if f.file == "" {
			return nil, fmt.Errorf("%s has no picture of the same name beside it", file)
		}
		if f.truth, err = readPoints(file); err != nil {
			return nil, err
		}
		if f.eyeSpan() == 0 {
			return nil, fmt.Errorf("%s puts the outer corners of both eyes in one place", file)
		}
		fits = append(fits, f)
	}
	if len(fits) == 0 {
		return nil, fmt.Errorf("%s holds no .pts files; put one beside each picture", dir)
	}
	return fits, nil
}

// readPoints reads a .pts file, whose pixels count from 1.
func readPoints(file string) (points []face.Point, err error) {
	lines, err := readLines(file)
	if err != nil {
		return nil, err
	}
	for _, l := range lines {
		switch n := l.numbers(); {
		case len(n) == 2:
			points = append(points, face.Point{X: n[0] - 1, Y: n[1] - 1})
		case l.text != "{" && l.text != "}" && (points != nil || !strings.Contains(l.text, ":")):
			return nil, l.fail("expected `x y`, with a space between and a point for decimals")
		}
	}
	if len(points) != len(layout(len(points))) {
		return nil, fmt.Errorf("%s has %d points, and 68 or 98 are needed", file, len(points))
	}
	return points, nil
}
