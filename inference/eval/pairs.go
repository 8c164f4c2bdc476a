package eval

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"lintel/inference"
	"lintel/inference/match"
)

// PairsReport is the outcome of a pairs protocol.
type PairsReport struct {
	Pairs    int `json:"pairs"`
	Pictures int `json:"pictures"`
	// NoFace counts the pictures in which no face was found. Their pairs are errors.
	NoFace        int     `json:"no_face"`
	Accuracy      float64 `json:"accuracy"`
	BestAccuracy  float64 `json:"best_accuracy"`
	BestThreshold float32 `json:"best_threshold"`
	AUC           float64 `json:"auc"`
	EER           float64 `json:"eer"`
	TARAtFAR      Rates   `json:"tar_at_far"`
	// Verify is what the product decides at Security, with its limits on quality.
	Security match.Level `json:"security"`
	Verify   struct {
		Right             Fraction `json:"right"`
		GenuineAccepted   Fraction `json:"genuine_accepted"`
		ImpostorsAccepted Fraction `json:"impostors_accepted"`
	} `json:"verify"`
	AllPairs struct {
		Genuine  int   `json:"genuine"`
		Impostor int   `json:"impostor"`
		TARAtFAR Rates `json:"tar_at_far"`
	} `json:"all_pairs"`
	// Masks is nil unless the folder has labels for them.
	Masks *MasksReport `json:"masks,omitempty"`

	listed, all Tally
	mistakes    []comparison
}

// MasksReport says how well masks are noticed. A missed face is not Right.
type MasksReport struct {
	Right    Fraction `json:"right"`
	Missed   Fraction `json:"missed"`
	Imagined Fraction `json:"imagined"`

	mistakes []sighting
}

type comparison struct {
	Trial
	a, b sighting
}

// Pairs measures verification on dir/pairs.txt. A file of duplicates, if one is
// named, corrects the truth over all pairs; listed pairs keep theirs.
func (r Runner) Pairs(ctx context.Context, dir, duplicates string) (*PairsReport, error) {
	pairs, err := ReadPairs(dir)
	if err != nil {
		return nil, err
	}
	masks, err := readMasks(dir)
	if err != nil {
		return nil, err
	}
	files := slices.Collect(maps.Keys(masks))
	for _, p := range pairs {
		files = append(files, p.A, p.B)
	}
	slices.Sort(files)
	var photos []Photo
	for _, file := range slices.Compact(files) {
		photos = append(photos, Photo{filepath.Base(filepath.Dir(file)), file})
	}
	if err := mergeDuplicates(photos, duplicates); err != nil {
		return nil, err
	}
	seen, err := r.sightAll(ctx, "pictures", photos, inference.MatchLimits(r.MinFace))
	if err != nil {
		return nil, err
	}

	report := judgePairs(r.Level, pairs, seen)
	if len(masks) > 0 {
		report.Masks = judgeMasks(masks, seen)
	}
	done := r.Progress("all pairs", 1)
	defer done()
	if report.all, err = allPairs(ctx, seen, runtime.GOMAXPROCS(0)); err != nil {
		return nil, err
	}
	report.AllPairs.Genuine, report.AllPairs.Impostor = report.all.Totals()
	report.AllPairs.TARAtFAR = report.all.rates(3, 4, 5, 6)
	return report, nil
}

func judgePairs(level match.Level, pairs []Pair, seen []sighting) *PairsReport {
	report := &PairsReport{Pairs: len(pairs), Pictures: len(seen), Security: level}
	byFile := map[string]sighting{}
	for _, s := range seen {
		if byFile[s.File] = s; !s.found() {
			report.NoFace++
		}
	}
	var trials, ranked []Trial
	for _, p := range pairs {
		a, b := byFile[p.A], byFile[p.B]
		trial, rank, accepted := Missed(p.Same), Refused(p.Same), false
		compared := a.found() && b.found()
		if compared {
			result := match.Verify(level, a.Sample, b.Sample)
			trial.Score, rank.Score = result.Score, result.Score
			accepted = result.Accepted() && a.flaw == "" && b.flaw == ""
		}
		trials, ranked = append(trials, trial), append(ranked, rank)
		report.Verify.Right.add(compared && accepted == p.Same)
		if p.Same {
			report.Verify.GenuineAccepted.add(accepted)
		} else {
			report.Verify.ImpostorsAccepted.add(accepted)
		}
	}
	report.Accuracy = Accuracy(trials)
	report.BestAccuracy, report.BestThreshold = BestAccuracy(trials)
	report.listed = Count(ranked)
	report.AUC, report.EER, report.TARAtFAR = report.listed.AUC(), report.listed.EER(), report.listed.rates(1, 2, 3)
	for i, t := range trials {
		if !t.rightAt(report.BestThreshold) {
			report.mistakes = append(report.mistakes, comparison{t, byFile[pairs[i].A], byFile[pairs[i].B]})
		}
	}
	return report
}

func judgeMasks(masks map[string]bool, seen []sighting) *MasksReport {
	report := &MasksReport{}
	for _, s := range seen {
		masked, labelled := masks[s.File]
		if !labelled {
			continue
		}
		right := s.found() && s.Traits.Masked == masked
		report.Right.add(right)
		if masked {
			report.Missed.add(!s.Traits.Masked)
		} else {
			report.Imagined.add(s.Traits.Masked)
		}
		if !right {
			report.mistakes = append(report.mistakes, s)
		}
	}
	return report
}
