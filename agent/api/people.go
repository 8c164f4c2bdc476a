package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lintel/agent/auth"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/store"
)

// The operations on people. FindPerson and AddPerson take a name, and the others an id.
var (
	ListPeople      = operation("people", auth.Viewer, (*Service).listPeople)
	PagePeople      = operation("page", auth.Viewer, (*Service).pagePeople)
	FindPerson      = operation("find", auth.Viewer, (*Service).findPerson)
	GetPerson       = operation("person", auth.Viewer, (*Service).getPerson)
	GetCrop         = operation("crop", auth.Viewer, (*Service).getCrop)
	Search          = operation("search", auth.Viewer, (*Service).search)
	AddPerson       = operation("add", auth.Operator, (*Service).addPerson)
	RenamePerson    = operation("rename", auth.Operator, (*Service).renamePerson)
	RemoveTemplates = operation("remove-templates", auth.Operator, (*Service).removeTemplates)
	RemovePerson    = operation("remove", auth.Operator, (*Service).removePerson)
	// RemoveEveryone returns those whom it erased.
	RemoveEveryone = operation("remove-everyone", auth.Admin, (*Service).removeEveryone)
)

// Person is someone who is enrolled, with their templates.
type Person struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Created   time.Time  `json:"created"`
	Templates []Template `json:"templates"`
}

// Template is what may be told of one: all but its embedding.
type Template struct {
	ID      string    `json:"id"`
	Added   time.Time `json:"added"`
	Quality float32   `json:"quality"`
	Width   int       `json:"width"`
	Masked  bool      `json:"masked"`
	Grey    bool      `json:"grey"`
}

// Renaming gives a person a name.
type Renaming struct {
	Person string `json:"-"`
	Name   string `json:"name"`
}

// Templates picks some of a person's.
type Templates struct {
	Person string
	IDs    []string
}

// CropOf picks a person's template, or with none their best.
type CropOf struct{ Person, Template string }

// JPEG is an encoded picture.
type JPEG []byte

func (s *Service) listPeople(context.Context, None) ([]gallery.Person, error) {
	return s.Gallery.People(), nil
}

// People is ListPeople by pages, so that a daemon need not encode a large gallery at once.
func (c *Client) People(ctx context.Context) (people []gallery.Person, _ error) {
	for q := (gallery.Query{Limit: 2000}); ; q.After = &people[len(people)-1] {
		page, err := PagePeople.Call(ctx, c, q)
		if people = append(people, page.People...); err != nil || len(page.People) < q.Limit {
			return people, err
		}
	}
}

func (s *Service) pagePeople(_ context.Context, q gallery.Query) (gallery.Page, error) {
	return s.Gallery.Page(q), nil
}

func (s *Service) findPerson(_ context.Context, name string) (gallery.Person, error) {
	return s.Gallery.Find(name)
}

func (s *Service) search(_ context.Context, probe face.Sample) (gallery.Result, error) {
	return s.Gallery.Search(probe), nil
}

func (s *Service) getPerson(_ context.Context, id string) (Person, error) {
	stored, err := s.people.Get(id)
	p := Person{stored.ID, stored.Name, stored.Created, []Template{}}
	for _, t := range stored.Templates {
		p.Templates = append(p.Templates, Template{t.ID, t.Added, face.Rounded(t.Traits.Quality), int(t.Traits.Width), t.Traits.Masked, t.Traits.Grey})
	}
	return p, explainMissing(err, gallery.ErrNobody)
}

func (s *Service) getCrop(ctx context.Context, of CropOf) (JPEG, error) {
	if of.Template == "" {
		p, err := s.getPerson(ctx, of.Person)
		if err != nil || len(p.Templates) == 0 {
			return nil, cmp.Or(err, errNoTemplate)
		}
		of.Template = slices.MaxFunc(p.Templates, func(a, b Template) int { return cmp.Compare(a.Quality, b.Quality) }).ID
	}
	crop, err := s.people.Crop(of.Person, of.Template)
	if err != nil {
		return nil, explainMissing(err, errNoTemplate)
	}
	return photo.JPEG(crop), nil
}

func (s *Service) addPerson(ctx context.Context, name string) (gallery.Person, error) {
	p, err := s.Gallery.Add(name)
	return p, s.recordFor(ctx, err, "person.add", p.ID)
}

func (s *Service) renamePerson(ctx context.Context, r Renaming) (gallery.Person, error) {
	p, err := s.Gallery.Rename(r.Person, r.Name)
	return p, s.recordFor(ctx, explainMissing(err, gallery.ErrNobody), "person.rename", p.ID)
}

func (s *Service) removeTemplates(ctx context.Context, t Templates) (gallery.Person, error) {
	p, err := s.Gallery.RemoveTemplates(t.Person, t.IDs...)
	return p, s.recordFor(ctx, explainMissing(err, errNoTemplate), "template.remove", p.ID, t.IDs...)
}

func (s *Service) removePerson(ctx context.Context, id string) (gallery.Person, error) {
	p, err := s.erase(id)
	return p, s.recordFor(ctx, err, "person.remove", p.ID)
}

func (s *Service) erase(id string) (gallery.Person, error) {
	p, err := s.Gallery.Remove(id)
	if err == nil {
		s.Access.Forget(id)
	}
	return p, err
}

// removeEveryone journals one change, so that it cannot push the others out.
func (s *Service) removeEveryone(ctx context.Context, _ None) (removed []gallery.Person, failure error) {
	for _, p := range s.Gallery.People() {
		if _, err := s.erase(p.ID); err == nil {
			removed = append(removed, p)
		} else if !errors.Is(err, gallery.ErrNobody) {
			failure = err
			break
		}
	}
	return removed, errors.Join(failure, s.record(ctx, nil, "everyone.remove", fmt.Sprint(len(removed), " removed")))
}

var errNoTemplate = refusal.NotFound.Errorf("there is no such template; it may have been removed")

// explainMissing puts plain words in the place of the store's.
func explainMissing(err, words error) error {
	if errors.Is(err, store.ErrNotFound) {
		return words
	}
	return err
}
