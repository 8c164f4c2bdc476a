package eval

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"lintel/face"
	"lintel/inference"
)

// hitOverlap is the IoU from which a detection is of a labelled face.
const hitOverlap = 0.5

// DetectReport is the outcome of detection.
type DetectReport struct {
	Pictures int     `json:"pictures"`
	Faces    int     `json:"faces"`
	AP       float64 `json:"ap"`
	// Recall is of the labelled faces, and Precision of all that was detected.
	Recall    Fraction `json:"recall"`
	Precision Fraction `json:"precision"`

	tally            Tally
	missed, imagined []spot
}

// scene is a picture with its labelled faces. Those that are ignored count neither way.
type scene struct {
	file           string
	faces, ignored []face.Box
}

// spot is a place in a picture.
type spot struct {
	file string
	face.Detection
}

// Detect measures detection on dir/images, labelled in WIDER FACE's style.
func (r Runner) Detect(ctx context.Context, dir string) (*DetectReport, error) {
	scenes, err := readScenes(dir)
	if err != nil {
		return nil, err
	}
	found, err := survey(ctx, r, "pictures", scenes, func(s scene) string { return s.file },
		func(_ *inference.Engine, s scene, still inference.Still) (found []face.Detection, err error) {
			scale, err := labelScale(s.file, still.Picture)
			for _, boxes := range [][]face.Box{s.faces, s.ignored} {
				for i, b := range boxes {
					boxes[i] = face.Box{X: b.X * scale, Y: b.Y * scale, W: b.W * scale, H: b.H * scale}
				}
			}
			for _, v := range still.Views {
				found = append(found, face.Detection{Box: still.PhotoBox(v), Confidence: v.Confidence})
			}
			return found, err
		})
	if err != nil {
		return nil, err
	}
	return judgeScenes(scenes, found), nil
}

// judgeScenes gives each face to the most confident detection that hits it.
func judgeScenes(scenes []scene, found [][]face.Detection) *DetectReport {
	report := &DetectReport{Pictures: len(scenes)}
	var trials []Trial
	for i, s := range scenes {
		slices.SortStableFunc(found[i], func(a, b face.Detection) int { return cmp.Compare(b.Confidence, a.Confidence) })
		boxes := slices.Concat(s.faces, s.ignored)
		taken := make([]bool, len(s.faces))
		for _, d := range found[i] {
			at := mostOverlapped(boxes, d.Box, hitOverlap)
			if at >= len(s.faces) {
				continue
			}
			hit := at >= 0 && !taken[at]
			if hit {
				taken[at] = true
			} else {
				report.imagined = append(report.imagined, spot{s.file, d})
			}
			report.Precision.add(hit)
			trials = append(trials, Trial{d.Confidence, hit})
		}
		for at, hit := range taken {
			if report.Recall.add(hit); !hit {
				report.missed = append(report.missed, spot{s.file, face.Detection{Box: s.faces[at]}})
			}
		}
	}
	report.Faces, report.tally = report.Recall.Of, Count(trials)
	report.AP = report.tally.AP(report.Faces)
	return report
}

// mostOverlapped is the index of the box that fits target best, or -1 if none has that IoU.
func mostOverlapped(boxes []face.Box, target face.Box, least float32) int {
	best := -1
	for i, b := range boxes {
		if overlap := b.IoU(target); overlap >= least {
			best, least = i, overlap
		}
	}
	return best
}

// readScenes reads dir/*bbx_gt.txt: for each picture its path, the number of its
// faces, and a line for each that begins `x y width height`.
func readScenes(dir string) (scenes []scene, err error) {
	files, err := filesEnding(dir, "bbx_gt.txt")
	if err != nil {
		return nil, err
	}
	if len(files) != 1 {
		return nil, fmt.Errorf("%s must hold one file of boxes whose name ends in bbx_gt.txt, and has %d", dir, len(files))
	}
	lines, err := readLines(files[0])
	if err != nil {
		return nil, err
	}
	for len(lines) > 0 {
		var s scene
		if s, lines, err = readScene(filepath.Join(dir, "images"), lines); err != nil {
			return nil, err
		}
		scenes = append(scenes, s)
	}
	if !slices.ContainsFunc(scenes, func(s scene) bool { return len(s.faces) > 0 }) {
		return nil, fmt.Errorf("%s labels no faces", files[0])
	}
	return scenes, nil
}

func readScene(images string, lines []line) (s scene, rest []line, err error) {
	// After the box come blur, expression, illumination, and then this flag.
	const invalidField = 7

	s.file = filepath.Join(images, lines[0].text)
	if _, err := os.Stat(s.file); err != nil {
		return s, nil, lines[0].fail("expected a picture's path: %v", err)
	}
	if len(lines) < 2 {
		return s, nil, lines[0].fail("the number of faces must follow")
	}
	rest = lines[2:]
	count, err := strconv.Atoi(lines[1].text)
	if err != nil || count < 0 || count > len(rest) {
		return s, nil, lines[1].fail("expected the number of faces, and as many lines after it")
	}
	// WIDER FACE gives a picture without faces one line of zeros.
	if count == 0 && len(rest) > 0 && rest[0].numbers() != nil && slices.Max(rest[0].numbers()) == 0 {
		return s, rest[1:], nil
	}
	for _, l := range rest[:count] {
		n := l.numbers()
		if len(n) < 4 || n[2] < 0 || n[3] < 0 {
			return s, nil, l.fail("expected `x y width height`, with spaces between and a point for decimals")
		}
		box := face.Box{X: n[0], Y: n[1], W: n[2], H: n[3]}
		if box.Area() == 0 || len(n) > invalidField && n[invalidField] != 0 {
			s.ignored = append(s.ignored, box)
		} else {
			s.faces = append(s.faces, box)
		}
	}
	return s, rest[count:], nil
}
