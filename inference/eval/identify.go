package eval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
)

// ranks is the length of the CMC.
const ranks = 20

// Cast says who is enrolled.
type Cast struct {
	// Enrol is how many people. Zero is half of those who have two photos or more.
	Enrol int
	// Seed chooses them.
	Seed int
	// Duplicates, if not empty, is a file that lists the folders which hold one person.
	Duplicates string
}

// IdentifyReport is the outcome of an open-set identification.
type IdentifyReport struct {
	People   int `json:"people"`
	Enrolled int `json:"enrolled"`
	Pictures int `json:"pictures"`
	NoFace   int `json:"no_face"`
	// EnrolmentRefused counts first photos by their flaw. Those people's other photos are errors.
	EnrolmentRefused map[face.Reason]int `json:"enrolment_refused"`
	// CMC begins with rank 1.
	CMC        []float64 `json:"cmc"`
	TPIRAtFPIR Rates     `json:"tpir_at_fpir"`

	// The rest is what the product decides at Security.
	Security       match.Level `json:"security"`
	Named          Fraction    `json:"named"`
	NamedWrongly   Fraction    `json:"named_wrongly"`
	StrangersNamed Fraction    `json:"strangers_named"`
	// Unnamed counts enrolled people's photos by why they got no name.
	Unnamed map[face.Reason]int `json:"unnamed"`
	// WrongNames lists the photos that got another person's name, the surest first.
	WrongNames []WrongName `json:"wrong_names"`

	tally     Tally
	templates map[string]sighting
	probes    []probe
}

// WrongName is a photo of Person that was named as someone else.
type WrongName struct {
	File     string  `json:"file"`
	Person   string  `json:"person"`
	Stranger bool    `json:"stranger"`
	NamedAs  string  `json:"named_as"`
	Template string  `json:"template"`
	Score    float32 `json:"score"`
}

// probe is a photo that was searched for.
type probe struct {
	sighting
	nearest match.Result
	// rank is that of the right person, from 1. It is 0 if they are not among the first.
	rank int
}

func (p probe) named() bool { return p.flaw == "" && p.nearest.Accepted() }

// notEnrolled is why a person whose first photo was refused gets no name.
const notEnrolled face.Reason = "not_enrolled"

// Identify enrols some people from their first photo, and searches for all the other photos.
func (r Runner) Identify(ctx context.Context, photos []Photo, cast Cast) (*IdentifyReport, error) {
	photos = pictures(photos)
	if err := mergeDuplicates(photos, cast.Duplicates); err != nil {
		return nil, err
	}
	first, rest, err := cast.split(photos)
	if err != nil {
		return nil, err
	}
	templates, err := r.sightAll(ctx, "enrolling", first, inference.EnrolLimits())
	if err != nil {
		return nil, err
	}
	index := match.NewIndex(r.Level)
	for _, t := range templates {
		if t.flaw == "" {
			index.Set(t.Label, []match.Template{{ID: t.File, Sample: t.Sample}})
		}
	}
	probes, err := survey(ctx, r, "searching", rest, Photo.file, func(engine *inference.Engine, p Photo, still inference.Still) (probe, error) {
		s, err := sight(engine, p, still, inference.MatchLimits(r.MinFace))
		if err != nil {
			return probe{}, err
		}
		return search(index, s), nil
	})
	if err != nil {
		return nil, err
	}
	return judgeProbes(r.Level, templates, probes), nil
}

// split parts the first photos of the people to enrol from all others. People
// are ordered by a digest of their name, so a larger cast holds a smaller.
func (c Cast) split(photos []Photo) (first, rest []Photo, err error) {
	counts, digests := map[string]int{}, map[string][]byte{}
	var able []string
	for _, p := range photos {
		if counts[p.Label]++; counts[p.Label] == 2 {
			digest := sha256.Sum256(fmt.Appendf(nil, "%d %s", c.Seed, p.Label))
			able, digests[p.Label] = append(able, p.Label), digest[:]
		}
	}
	count := cmp.Or(c.Enrol, (len(able)+1)/2)
	switch {
	case len(able) == 0:
		return nil, nil, errors.New("nobody has two pictures; give each person a folder, with one picture to enrol and more to search for")
	case count < 0 || count > len(able):
		return nil, nil, fmt.Errorf("cannot enrol %d people, as %d have two pictures or more", count, len(able))
	}
	slices.SortFunc(able, func(a, b string) int { return bytes.Compare(digests[a], digests[b]) })
	waiting := map[string]bool{}
	for _, name := range able[:count] {
		waiting[name] = true
	}
	for _, p := range photos {
		if waiting[p.Label] {
			first, waiting[p.Label] = append(first, p), false
		} else {
			rest = append(rest, p)
		}
	}
	return first, rest, nil
}

func search(index *match.Index, s sighting) probe {
	p := probe{sighting: s}
	if s.found() {
		if ranked := index.Rank(s.Sample, ranks); len(ranked) > 0 {
			p.nearest = ranked[0]
			p.rank = 1 + slices.IndexFunc(ranked, func(r match.Result) bool { return r.Owner == s.Label })
		}
	}
	p.Embedding = nil
	return p
}

func judgeProbes(level match.Level, templates []sighting, probes []probe) *IdentifyReport {
	report := &IdentifyReport{
		Enrolled: len(templates), Pictures: len(templates) + len(probes), Security: level,
		EnrolmentRefused: map[face.Reason]int{}, Unnamed: map[face.Reason]int{}, WrongNames: []WrongName{},
		templates: map[string]sighting{}, probes: probes,
	}
	for _, t := range templates {
		if report.templates[t.Label] = t; t.flaw != "" {
			report.EnrolmentRefused[t.flaw]++
		}
	}
	report.NoFace = report.EnrolmentRefused[noFace]

	slices.SortStableFunc(probes, func(a, b probe) int { return cmp.Compare(b.nearest.Excess(), a.nearest.Excess()) })
	var trials []Trial
	var atRank [ranks + 1]int
	strangers := map[string]bool{}
	for _, p := range probes {
		template, known := report.templates[p.Label]
		wrong := p.named() && p.rank != 1
		if !p.found() {
			report.NoFace++
		}
		if wrong {
			report.WrongNames = append(report.WrongNames, WrongName{p.File, p.Label, !known, p.nearest.Owner, p.nearest.Template, face.Rounded(p.nearest.Score)})
		}
		trial := Refused(known)
		if p.nearest.Owner != "" && (!known || p.rank == 1) {
			trial.Score = p.nearest.Excess()
		}
		trials = append(trials, trial)
		if !known {
			strangers[p.Label] = true
			report.StrangersNamed.add(wrong)
			continue
		}
		atRank[p.rank]++
		report.Named.add(p.named() && !wrong)
		report.NamedWrongly.add(wrong)
		if !p.named() {
			report.Unnamed[p.whyUnnamed(template)]++
		}
	}
	report.People = len(templates) + len(strangers)
	within := 0
	for _, count := range atRank[1 : 1+min(ranks, len(templates))] {
		within += count
		report.CMC = append(report.CMC, share(within, report.Named.Of))
	}
	report.tally = Count(trials)
	report.TPIRAtFPIR = report.tally.rates(1, 2, 3)
	return report
}

func (p probe) whyUnnamed(template sighting) face.Reason {
	switch {
	case template.flaw != "":
		return notEnrolled
	case p.flaw != "":
		return p.flaw
	case p.nearest.Within(0):
		return face.Uncertain
	}
	return face.Unknown
}
