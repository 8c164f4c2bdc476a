package eval

import (
	"cmp"
	"fmt"
	"slices"

	"lintel/inference/eval/report"
)

func (s sighting) picture() report.Picture { return report.Picture{File: s.File, Face: s.box} }

// galleries parts wrong trials by kind, those with a score first and the worst first.
func galleries(mistakes []comparison, accepted, rejected string) []report.Gallery {
	all := []report.Gallery{{Title: accepted}, {Title: rejected}, {Title: "No face found"}}
	for _, c := range slices.SortedStableFunc(slices.Values(mistakes), func(a, b comparison) int { return cmp.Compare(b.Score, a.Score) }) {
		one, at := report.Case{Caption: fmt.Sprintf("Score %.3f", c.Score), Pictures: []report.Picture{c.a.picture()}}, 0
		if c.b.File != "" {
			one.Pictures = append(one.Pictures, c.b.picture())
		}
		switch {
		case !c.a.found() || !c.b.found():
			one.Caption, at = "No score", 2
		case c.Trial == Refused(true):
			one.Caption, at = "Without colour", 1
		case c.Genuine:
			at = 1
		}
		all[at].Cases = append(all[at].Cases, one)
	}
	slices.Reverse(all[1].Cases)
	return all
}

// Page is the report with its curves and its worst errors.
func (r *PairsReport) Page() report.Page {
	scores, threshold := report.Axis{Name: "score", Min: -0.3, Max: 1}, float64(r.BestThreshold)
	page := report.Page{
		Title: "Verification", Groups: r.Summary(),
		Charts: []report.Chart{
			rocChart("ROC", "The listed pairs", "impostors accepted (FAR)", "genuine accepted (TAR)", r.listed),
			histogramChart("The listed pairs, and their best threshold", scores, threshold, "Genuine", "Impostor", r.listed),
			rocChart("ROC", "All pairs of the pictures", "impostors accepted (FAR)", "genuine accepted (TAR)", r.all),
			histogramChart("All pairs, and the same threshold", scores, threshold, "Genuine", "Impostor", r.all),
		},
		Galleries: galleries(r.mistakes, "Impostors above the best threshold", "Genuine pairs below the best threshold"),
	}
	if r.Masks != nil {
		masks := report.Gallery{Title: "Masks judged wrongly"}
		for _, s := range r.Masks.mistakes {
			caption := "Taken for bare"
			if !s.found() {
				caption = "No face found"
			} else if s.Traits.Masked {
				caption = "Taken for masked"
			}
			masks.Cases = append(masks.Cases, report.Case{Caption: caption, Pictures: []report.Picture{s.picture()}})
		}
		page.Galleries = append(page.Galleries, masks)
	}
	return page
}

// Page is the report with its curves and its worst errors.
func (r *IdentifyReport) Page() report.Page {
	cmc := report.Line{}
	for rank, within := range r.CMC {
		cmc.Points = append(cmc.Points, [2]float64{float64(rank + 1), within})
	}
	page := report.Page{Title: "Identification", Groups: r.Summary(), Charts: []report.Chart{
		histogramChart("Each photo's best score, less its threshold", report.Axis{Name: "score past the threshold", Min: -0.6, Max: 0.6}, 0, "Enrolled people", "Strangers", r.tally),
		{
			Title: "CMC", Note: "Photos whose person is among the nearest", Lines: []report.Line{cmc},
			X: report.Axis{Name: "rank", Min: 1, Max: float64(max(5, len(r.CMC)))}, Y: shareAxis("photos", r.CMC[0]),
		},
	}}
	if r.StrangersNamed.Of > 0 {
		page.Charts = append(page.Charts, rocChart("Open set", "As the threshold moves", "strangers named (FPIR)", "named rightly (TPIR)", r.tally))
	}
	wrong, near, unnamed := report.Gallery{Title: "Wrong names"}, report.Gallery{Title: "The nearest strangers who got no name"}, report.Gallery{Title: "Enrolled people who got no name"}
	for _, p := range r.probes {
		own, known := r.templates[p.Label]
		beside := func(caption string, template sighting) report.Case {
			return report.Case{Caption: caption, Pictures: []report.Picture{p.picture(), template.picture()}}
		}
		score := fmt.Sprintf("Score %.2f, threshold %.2f", p.nearest.Score, p.nearest.Threshold)
		switch {
		case p.named() && p.rank != 1:
			wrong.Cases = append(wrong.Cases, beside(score, r.templates[p.nearest.Owner]))
		case known && !p.named():
			unnamed.Cases = append(unnamed.Cases, beside("Reason: "+string(p.whyUnnamed(own)), own))
		case !known && p.nearest.Owner != "":
			near.Cases = append(near.Cases, beside(score, r.templates[p.nearest.Owner]))
		}
	}
	slices.Reverse(unnamed.Cases)
	page.Galleries = []report.Gallery{wrong, unnamed, near}
	return page
}

// Page is the report with its curves and its worst errors.
func (r *DetectReport) Page() report.Page {
	var curve report.Line
	recall, precision := r.tally.precision(r.Faces)
	before := 0.0
	for i := range recall {
		curve.Points, before = append(curve.Points, [2]float64{before, precision[i]}, [2]float64{recall[i], precision[i]}), recall[i]
	}
	gallery := func(title string, spots []spot, caption func(spot) string) report.Gallery {
		g := report.Gallery{Title: title}
		for _, s := range slices.SortedStableFunc(slices.Values(spots), func(a, b spot) int {
			return cmp.Or(cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(b.Box.W, a.Box.W))
		}) {
			g.Cases = append(g.Cases, report.Case{Caption: caption(s), Pictures: []report.Picture{{File: s.file, Face: s.Box, Outlined: true}}})
		}
		return g
	}
	return report.Page{
		Title: "Detection", Groups: r.Summary(),
		Charts: []report.Chart{
			{Title: "Precision and recall", Note: "As the least confidence falls", X: shareAxis("recall", 0), Y: shareAxis("precision", r.Precision.Share), Lines: []report.Line{curve}},
			histogramChart("The detector's confidence", report.Axis{Name: "confidence", Min: 0.5, Max: 1}, 0.5, "Hits", "False detections", r.tally),
		},
		Galleries: []report.Gallery{
			gallery("Missed faces", r.missed, func(s spot) string { return fmt.Sprintf("%.0f px wide", s.Box.W) }),
			gallery("False detections", r.imagined, func(s spot) string { return fmt.Sprintf("Confidence %.2f", s.Confidence) }),
		},
	}
}

// Page is the report with its curve and its worst errors.
func (r *LandmarksReport) Page() report.Page {
	ced := report.Line{Points: [][2]float64{{0, 0}}, Filled: true}
	worst := report.Gallery{Title: "The worst fits: labels in green, Lintel's points in orange"}
	reached := 0.0
	for i, f := range r.fits {
		worst.Cases = append(worst.Cases, report.Case{
			Caption: "NME " + percent(f.nme()), Pictures: []report.Picture{{File: f.file, Face: f.bounds(), Truth: f.truth, Found: f.found}},
		})
		if nme := r.fits[len(r.fits)-1-i].nme(); nme < failedNME {
			ced.Points = append(ced.Points, [2]float64{nme, reached}, [2]float64{nme, share(i+1, len(r.fits))})
			reached = share(i+1, len(r.fits))
		}
	}
	ced.Points = append(ced.Points, [2]float64{failedNME, reached}, [2]float64{failedNME, 0})
	return report.Page{Title: "Landmarks", Groups: r.Summary(), Galleries: []report.Gallery{worst}, Charts: []report.Chart{{
		Title: "Cumulative error (CED)", Note: "Faces within each error; the line marks the mean", Lines: []report.Line{ced}, Rule: &r.NME,
		X: report.Axis{Name: "NME", Max: failedNME, Percent: true}, Y: shareAxis("faces", 0),
	}}}
}

// Page is the report with its curves and its worst errors.
func (r *LivenessReport) Page() report.Page {
	return report.Page{
		Title: "Liveness", Groups: r.Summary(), Galleries: galleries(r.mistakes, "Attacks that passed", "Live faces refused"),
		Charts: []report.Chart{
			rocChart("ROC", "All kinds of attack together", "attacks passed", "live faces passed", r.tally),
			histogramChart("Single pictures, and the threshold", report.Axis{Name: "liveness", Max: 1}, liveThreshold, "Live", "Attacks", r.tally),
		},
	}
}
