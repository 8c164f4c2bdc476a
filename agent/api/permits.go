package api

import (
	"context"
	"fmt"
	"time"

	"lintel/agent/access"
	"lintel/agent/access/roster"
	"lintel/agent/auth"
	"lintel/agent/refusal"
	"lintel/secret"
)

// The operations on what people hold. Each takes a person's id.
var (
	GetPermit   = operation("permit", auth.Viewer, (*Service).getPermit)
	Explain     = operation("explain", auth.Viewer, (*Service).explain)
	AddHolder   = operation("add-holder", auth.Operator, (*Service).addHolder)
	EditPermit  = operation("edit-permit", auth.Operator, (*Service).editPermit)
	SetPIN      = operation("set-pin", auth.Operator, (*Service).setPIN)
	ClearPIN    = operation("clear-pin", auth.Operator, (*Service).clearPIN)
	EndLockOuts = operation("end-lock-outs", auth.Operator, (*Service).endLockOuts)
	Import      = operation("import", auth.Admin, (*Service).importPeople)
	Export      = operation("export", auth.Admin, (*Service).exportPeople)
)

// Holder is a new person, who has no face yet.
type Holder struct {
	Name   string      `json:"name"`
	Permit access.Edit `json:"permit"`
}

// PIN is a person's choice, or with Draw a request for Lintel's.
type PIN struct {
	Person string `json:"-"`
	PIN    string `json:"pin"`
	Draw   bool   `json:"draw"`
}

// Sheet is a file to import.
type Sheet struct {
	roster.File
	DryRun bool
}

// CSV is a file for a spreadsheet.
type CSV []byte

func (s *Service) getPermit(ctx context.Context, person string) (access.Standing, error) {
	standing, err := s.Access.Standing(person)
	// A card's number is enough to copy it.
	if auth.Require(ctx, auth.Operator) != nil {
		for i := range standing.Cards {
			standing.Cards[i] = access.Card{}.String()
		}
	}
	return standing, err
}

func (s *Service) explain(_ context.Context, q access.Question) (access.Explanation, error) {
	e, err := s.Access.Explain(q, time.Now())
	s.noteLockdown(&e)
	return e, err
}

func (s *Service) addHolder(ctx context.Context, h Holder) (access.Standing, error) {
	sign(ctx, h.Permit)
	standing, err := s.Access.Add(h.Name, h.Permit)
	return standing, s.recordFor(ctx, err, "person.add", standing.Person.ID, h.Permit.Parts()...)
}

func (s *Service) editPermit(ctx context.Context, e access.Edit) (access.Standing, error) {
	sign(ctx, e)
	standing, err := s.Access.Edit(e)
	return standing, s.recordFor(ctx, err, "permit.change", e.Person, e.Parts()...)
}

func (s *Service) setPIN(ctx context.Context, p PIN) (access.NewPIN, error) {
	if p.Draw == (p.PIN != "") {
		return access.NewPIN{}, errPINOrDraw
	}
	set, err := s.Access.SetPIN(p.Person, secret.New(p.PIN))
	if set.Displaced != "" {
		_ = s.recordFor(ctx, err, "pin.displace", set.Displaced, "it no longer opens alone")
	}
	return set, s.recordFor(ctx, err, "pin.set", p.Person)
}

var errPINOrDraw = refusal.Invalid.Errorf("either give a PIN, or ask for one to be drawn")

func (s *Service) clearPIN(ctx context.Context, person string) (None, error) {
	return None{}, s.recordFor(ctx, s.Access.ClearPIN(person), "pin.clear", person)
}

func (s *Service) endLockOuts(ctx context.Context, _ None) (None, error) {
	return None{}, s.record(ctx, s.Access.EndLockOuts(), "lock_outs.end")
}

// importPeople journals one change, so that it cannot push the others out.
func (s *Service) importPeople(ctx context.Context, sheet Sheet) (access.Imported, error) {
	rows, err := roster.Read(sheet.File)
	if err != nil {
		return access.Imported{}, err
	}
	for _, row := range rows {
		sign(ctx, row.Edit)
	}
	done, err := s.Access.Import(rows, sheet.DryRun)
	if sheet.DryRun || done.Added+done.Changed == 0 {
		return done, err
	}
	return done, s.record(ctx, err, "people.import", fmt.Sprintf("%d added, %d changed, %d new groups", done.Added, done.Changed, len(done.NewGroups)))
}

func (s *Service) exportPeople(ctx context.Context, _ None) (CSV, error) {
	return roster.Write(s.Access.Everyone()), s.record(ctx, nil, "people.export", fmt.Sprint(s.Gallery.Count(), " exported"))
}
