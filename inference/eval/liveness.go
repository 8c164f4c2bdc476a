package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"lintel/face"
	"lintel/inference"
)

// liveThreshold is the score above which one picture is taken for live.
const liveThreshold = 0.5

// LivenessReport is the outcome of telling people from pictures of them.
type LivenessReport struct {
	Pictures int `json:"pictures"`
	NoFace   int `json:"no_face"`
	// Infrared counts the pictures without colour. They cannot be judged, and do not pass.
	Infrared int `json:"infrared"`
	// APCER is that of the kind of attack that passes most, as ISO/IEC 30107-3 has it.
	APCER float64 `json:"apcer"`
	BPCER float64 `json:"bpcer"`
	EER   float64 `json:"eer"`
	// LiveRefused and AttacksPassed, by folder, both include missed faces.
	LiveRefused   Fraction            `json:"live_refused"`
	AttacksPassed map[string]Fraction `json:"attacks_passed"`

	tally    Tally
	mistakes []comparison
}

func (p Photo) live() bool { return strings.EqualFold(p.Label, "live") }

// Liveness measures single pictures. Those not labelled "live" are attacks.
// The label is that of the usable face nearest the centre, not of a bystander.
func (r Runner) Liveness(ctx context.Context, photos []Photo) (*LivenessReport, error) {
	photos = pictures(photos)
	if !slices.ContainsFunc(photos, Photo.live) || !slices.ContainsFunc(photos, func(p Photo) bool { return !p.live() }) {
		return nil, errors.New("pictures are needed both in a folder named live and in one for a kind of attack, such as print")
	}
	judged, err := survey(ctx, r, "pictures", photos, Photo.file, func(engine *inference.Engine, p Photo, still inference.Still) (comparison, error) {
		if len(still.Views) == 0 {
			return comparison{Trial: Missed(p.live()), a: sighting{Photo: p, flaw: noFace}}, nil
		}
		limits, view := inference.MatchLimits(r.MinFace), central(still)
		// The hand that holds a print may be taken for a face, and lie nearer the centre.
		still.Views = slices.DeleteFunc(still.Views, func(v *inference.View) bool { return errors.As(engine.Admit(v, limits), new(*face.Flaw)) })
		view = cmp.Or(central(still), view)
		score, err := engine.LiveIfUsable(view, limits)
		return comparison{Trial: Trial{score, p.live()}, a: sighting{Photo: p, Sample: view.Sample, box: still.PhotoBox(view)}}, err
	})
	if err != nil {
		return nil, err
	}
	return judgeLiveness(judged), nil
}

func judgeLiveness(judged []comparison) *LivenessReport {
	report := &LivenessReport{Pictures: len(judged), AttacksPassed: map[string]Fraction{}}
	var trials []Trial
	for _, c := range judged {
		trials = append(trials, c.Trial)
		wrong := !c.rightAt(liveThreshold)
		if wrong {
			report.mistakes = append(report.mistakes, c)
		}
		if !c.a.found() {
			report.NoFace++
		}
		if c.a.Traits.Grey {
			report.Infrared++
		}
		if c.Genuine {
			report.LiveRefused.add(wrong)
			continue
		}
		passed := report.AttacksPassed[c.a.Label]
		passed.add(wrong)
		report.AttacksPassed[c.a.Label] = passed
	}
	for _, passed := range report.AttacksPassed {
		report.APCER = max(report.APCER, passed.Share)
	}
	report.tally = Count(trials)
	report.BPCER, report.EER = report.LiveRefused.Share, report.tally.EER()
	return report
}
