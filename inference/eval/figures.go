package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lintel/face"
	"lintel/inference/eval/report"
)

func figure(name string, share float64, note string, args ...any) report.Figure {
	return report.Figure{Name: name, Value: percent(share), Note: fmt.Sprintf(note, args...)}
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func (f Fraction) figure(name, things string) report.Figure {
	if f.Of == 0 {
		return report.Figure{Name: name, Value: "-", Note: "no " + things}
	}
	return figure(name, f.Share, "%d of %d %s", f.Count, f.Of, things)
}

// figures leaves out the rates that could not be measured.
func (r Rates) figures(name, note string) (figures []report.Figure) {
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if r[key] != nil {
			figures = append(figures, figure(name+" "+key, *r[key], "%s", note))
		}
	}
	return figures
}

func noFaceFigure(count, pictures int) report.Figure {
	return report.Figure{Name: "No face found", Value: fmt.Sprint(count), Note: fmt.Sprintf("of %d pictures", pictures)}
}

// reasonsFigure is a total, and its parts from the largest down.
func reasonsFigure(name string, counts map[face.Reason]int) report.Figure {
	reasons := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(reasons, func(a, b face.Reason) int { return cmp.Compare(counts[b], counts[a]) })
	total, parts := 0, []string{}
	for _, reason := range reasons {
		total, parts = total+counts[reason], append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return report.Figure{Name: name, Value: fmt.Sprint(total), Note: strings.Join(parts, ", ")}
}

// Summary is the report for a person to read.
func (r *PairsReport) Summary() []report.Group {
	groups := []report.Group{
		{Title: fmt.Sprintf("The %d listed pairs", r.Pairs), Figures: append([]report.Figure{
			figure("Accuracy", r.Accuracy, "ten folds"),
			figure("Best accuracy", r.BestAccuracy, "at a score of %.3f", r.BestThreshold),
			figure("AUC", r.AUC, "area under the ROC"),
			figure("EER", r.EER, "where both errors are equal"),
			noFaceFigure(r.NoFace, r.Pictures),
		}, r.TARAtFAR.figures("TAR at FAR", "genuine pairs accepted")...)},
		{Title: fmt.Sprintf("What Lintel decides at %s security", r.Security), Figures: []report.Figure{
			r.Verify.Right.figure("Right", "pairs"),
			r.Verify.GenuineAccepted.figure("Genuine accepted", "pairs"),
			r.Verify.ImpostorsAccepted.figure("Impostors accepted", "pairs"),
		}},
	}
	if all := r.AllPairs.TARAtFAR.figures("TAR at FAR", fmt.Sprintf("of %d genuine pairs", r.AllPairs.Genuine)); all != nil {
		groups = append(groups, report.Group{Title: fmt.Sprintf("All %d pairs of the pictures", r.AllPairs.Genuine+r.AllPairs.Impostor), Figures: all})
	}
	if m := r.Masks; m != nil {
		groups = append(groups, report.Group{Title: "Noticing masks", Figures: []report.Figure{
			m.Right.figure("Right", "pictures"), m.Missed.figure("Masks missed", "masked faces"), m.Imagined.figure("Masks imagined", "bare faces"),
		}})
	}
	return groups
}

// Summary is the report for a person to read.
func (r *IdentifyReport) Summary() []report.Group {
	var ranking []report.Figure
	for _, rank := range []int{1, 5, ranks} {
		if rank <= len(r.CMC) {
			ranking = append(ranking, figure(fmt.Sprintf("Rank %d", rank), r.CMC[rank-1], "with no threshold"))
		}
	}
	return []report.Group{
		{Title: fmt.Sprintf("What Lintel decides at %s security, with %d of %d people enrolled", r.Security, r.Enrolled, r.People), Figures: []report.Figure{
			r.Named.figure("Named", "photos of enrolled people"),
			r.NamedWrongly.figure("Named wrongly", "photos of enrolled people"),
			r.StrangersNamed.figure("Strangers named", "photos of strangers"),
			reasonsFigure("Left unnamed", r.Unnamed),
			reasonsFigure("Enrolments refused", r.EnrolmentRefused),
			noFaceFigure(r.NoFace, r.Pictures),
		}},
		{Title: "Ranking", Figures: append(ranking, r.TPIRAtFPIR.figures("TPIR at FPIR", "named rightly")...)},
	}
}

// Summary is the report for a person to read.
func (r *DetectReport) Summary() []report.Group {
	return []report.Group{{Title: fmt.Sprintf("%d faces in %d pictures", r.Faces, r.Pictures), Figures: []report.Figure{
		figure("AP", r.AP, "a hit has an IoU of %v or more", hitOverlap),
		r.Recall.figure("Recall", "faces"),
		r.Precision.figure("Precision", "detections"),
	}}}
}

// Summary is the report for a person to read.
func (r *LandmarksReport) Summary() []report.Group {
	return []report.Group{{Title: fmt.Sprintf("%d faces", r.Pictures), Figures: []report.Figure{
		figure("NME", r.NME, "of the span of the eyes"),
		figure("Failure rate", r.FailureRate, "NME of %v%% or more", 100*failedNME),
		figure("AUC", r.AUC, "area under the CED, to %v%%", 100*failedNME),
		noFaceFigure(r.NoFace, r.Pictures),
	}}}
}

// Summary is the report for a person to read.
func (r *LivenessReport) Summary() []report.Group {
	attacks := report.Group{Title: "Attacks passed"}
	for _, kind := range slices.Sorted(maps.Keys(r.AttacksPassed)) {
		attacks.Figures = append(attacks.Figures, r.AttacksPassed[kind].figure(kind, "pictures"))
	}
	return []report.Group{{Title: fmt.Sprintf("Single pictures, taken for live above %v", liveThreshold), Figures: []report.Figure{
		figure("APCER", r.APCER, "passed, of the worst kind of attack"),
		r.LiveRefused.figure("BPCER", "live faces refused"),
		figure("EER", r.EER, "where both errors are equal"),
		noFaceFigure(r.NoFace, r.Pictures),
		{Name: "Without colour", Value: fmt.Sprint(r.Infrared), Note: "not judged, and not passed"},
	}}, attacks}
}
