package api

import (
	"context"
	"slices"
	"strings"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
)

// The operations on consent. It is given and withdrawn with EditPermit.
var (
	ListConsents   = operation("consents", auth.Viewer, (*Service).listConsents)
	ConsentTexts   = operation("consent-texts", auth.Viewer, (*Service).consentTexts)
	SetConsentText = operation("set-consent-text", auth.Admin, (*Service).setConsentText)
	// CheckConsent is not offered over HTTP.
	CheckConsent = operation("check-consent", auth.Operator, (*Service).checkConsent)
)

// WithheldWarning is told to whoever enrols a face in vain.
const WithheldWarning = "this face is not recognised until their consent is recorded"

// ConsentQuery asks for one page of the people in some states, or with none in any.
type ConsentQuery struct {
	States        []string
	Offset, Limit int
}

// Consents is one page of them, by name. Someone who has neither a face nor a record needs none, and is left out.
type Consents struct {
	People []PersonsConsent `json:"people"`
	Total  int              `json:"total"`
	// Counts are of everyone, whatever the query.
	Counts map[access.ConsentState]int `json:"counts"`
}

// PersonsConsent is the entry that counts.
type PersonsConsent struct {
	Person gallery.Person      `json:"person"`
	State  access.ConsentState `json:"state"`
	Latest access.Consent      `json:"latest,omitzero"`
}

// Texts are all that people could agree to. The last is the current one.
type Texts struct {
	Texts []access.ConsentText `json:"texts"`
}

// NewText is what people are to agree to from now on.
type NewText struct {
	Text string `json:"text"`
}

func (s *Service) listConsents(_ context.Context, q ConsentQuery) (Consents, error) {
	page := Consents{People: []PersonsConsent{}, Counts: map[access.ConsentState]int{}}
	for _, state := range q.States {
		if !slices.Contains(access.ConsentStates, access.ConsentState(state)) {
			return page, refusal.Invalid.Errorf("%.40q is not one of the states %v", state, access.ConsentStates)
		}
	}
	for p := range s.Access.Everyone() {
		if p.Person.Templates == 0 && p.Consent == access.ConsentNone {
			continue
		}
		if page.Counts[p.Consent]++; len(q.States) > 0 && !slices.Contains(q.States, string(p.Consent)) {
			continue
		}
		if page.Total++; page.Total > q.Offset && len(page.People) < q.Limit {
			page.People = append(page.People, PersonsConsent{p.Person, p.Consent, access.LatestConsent(p.Consents)})
		}
	}
	return page, nil
}

func (s *Service) consentTexts(context.Context, None) (Texts, error) {
	return Texts{s.Access.ConsentTexts()}, nil
}

func (s *Service) setConsentText(ctx context.Context, t NewText) (access.ConsentText, error) {
	set, err := s.Access.SetConsentText(t.Text)
	return set, s.record(ctx, err, "consent.text", set.ID)
}

func (s *Service) checkConsent(_ context.Context, e access.ConsentEdit) (None, error) {
	return None{}, s.Access.CheckConsent(e)
}

// sign names the caller as the one who records an edit's consent.
func sign(ctx context.Context, e access.Edit) {
	if by := auth.From(ctx); e.Consent != nil {
		e.Consent.By = string(by.Kind) + " " + by.Name
	}
}

func (s *Service) warnIfWithheld(e *gallery.Enrolled) {
	if s.Access.Withholds(e.Person.ID) {
		e.Warning = strings.TrimPrefix(e.Warning+"; "+WithheldWarning, "; ")
	}
}
