package api

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/dossier"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/agent/refusal"
)

// ExportPerson gives all that is held on the person of an id.
var ExportPerson = operation("export-person", auth.Admin, (*Service).exportPerson)

// ZIP is an archive.
type ZIP []byte

func (s *Service) exportPerson(ctx context.Context, id string) (ZIP, error) {
	d, err := s.dossierOf(ctx, id)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = d.Write(&file, dossier.Sources{
		Events: func(each func(event.Event) error) error {
			return s.Journal.Each(ctx, journal.Selection{Filter: journal.Filter{Person: id}, Last: journal.All}, each)
		},
		Photo: func(template string) ([]byte, error) { return ifKept(s.getCrop(ctx, CropOf{id, template})) },
		Crop:  func(event string) ([]byte, error) { return ifKept(s.getEventCrop(ctx, event)) },
	})
	return file.Bytes(), s.recordFor(ctx, err, "person.export", id)
}

func ifKept(picture JPEG, err error) ([]byte, error) {
	if err != nil && refusal.KindOf(err) == refusal.NotFound {
		return nil, nil
	}
	return picture, err
}

func (s *Service) dossierOf(ctx context.Context, id string) (d dossier.Dossier, err error) {
	d = dossier.Dossier{Made: time.Now().In(s.Access.Zone).Truncate(time.Second), Device: s.Config.Device, LastSeen: s.Retention.LastSeen(id)}
	if d.Permit, err = s.Access.Standing(id); err != nil {
		return d, err
	}
	stored, damage := s.people.Get(id)
	d.Created = stored.Created
	for _, t := range stored.Templates {
		d.Templates = append(d.Templates, dossier.Template{
			ID: t.ID, Added: t.Added, Model: t.Model, Source: t.Source, Quality: t.Traits.Quality, Width: int(t.Traits.Width), Masked: t.Traits.Masked, Grey: t.Traits.Grey,
		})
	}
	d.Texts = slices.DeleteFunc(s.Access.ConsentTexts(), func(t access.ConsentText) bool {
		return !slices.ContainsFunc(d.Permit.Consents, func(c access.Consent) bool { return c.Text == t.ID })
	})
	d.Changes, err = s.changesOf(ctx, id)
	return d, errors.Join(damage, err)
}

// changesOf lists a person's changes, the oldest first.
func (s *Service) changesOf(ctx context.Context, person string) (found []dossier.Change, _ error) {
	for before := uint64(0); ; {
		changes, next, err := s.changes.Before(before, 1024)
		for _, c := range changes {
			if c.Person != nil && c.Person.ID == person {
				found = append(found, dossier.Change{Time: c.Time, By: string(c.By.Kind) + " " + c.By.Name, Action: c.Action, Detail: c.Detail})
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil || next == 0 {
			slices.Reverse(found)
			return found, err
		}
		before = next
	}
}
