package roster

import (
	"cmp"
	"errors"
	"slices"

	"lintel/agent/access"
)

// textIDLength tells texts apart, and keeps an export of 100,000 people small enough to import.
const textIDLength = 12

var consentHeadings = []string{string(consentGiven), string(consentHow), string(consentUntil), string(consentText), string(consentWithdrawn), string(guardian)}

// consentCells hold the entry that counts.
func consentCells(p access.Standing) []string {
	c := access.LatestConsent(p.Consents)
	if c.Withdrawn {
		return []string{"", c.How, "", "", cmp.Or(string(c.Date), "yes"), guard(c.Guardian)}
	}
	return []string{string(c.Date), c.How, string(c.Until), guard(c.Text[:min(len(c.Text), textIDLength)]), "", guard(c.Guardian)}
}

// consent reads a row's entry. Unlike the other columns, empty cells clear nothing: a record only grows.
func (s *sheet) consent(edit *access.Edit, cells []string) error {
	cell := func(c column) string {
		if i := slices.Index(s.columns, c); i >= 0 && i < len(cells) {
			return cells[i]
		}
		return ""
	}
	var failure error
	date := func(c column) string {
		read, err := s.date(cell(c))
		if failure = cmp.Or(failure, err); read == nil {
			return ""
		}
		return *read
	}
	e := access.ConsentEdit{Copied: true, Date: date(consentGiven), How: cell(consentHow), Until: date(consentUntil), Text: cell(consentText), Guardian: cell(guardian)}

	var withdrawnOn string
	withdrawn, notAWord := yesOrNo(cell(consentWithdrawn))
	if notAWord != nil {
		withdrawn, withdrawnOn = new(true), date(consentWithdrawn)
	}
	switch {
	case failure != nil:
		return failure
	case *withdrawn && withdrawnOn != "" && e.Date > withdrawnOn:
		return errors.New("the consent is later than its withdrawal; if they have agreed again, empty the cell of the withdrawal")
	case *withdrawn:
		e.Withdrawn, e.Date, e.Until, e.Text = true, withdrawnOn, "", ""
	case e.Date == "" && e.How+e.Until+e.Text != "":
		return errors.New("the consent has no date; put the day on which they agreed under \"consent given\"")
	case e.Date == "":
		return nil
	}
	edit.Consent = &e
	return nil
}
