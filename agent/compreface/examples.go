package compreface

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"

	"lintel/agent/api"
	"lintel/agent/enrol"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/face"
	"lintel/inference"
)

const usualPage, maxPage = 20, 1000

// example is CompreFace's word for a template.
type example struct {
	ImageID string `json:"image_id"`
	Subject string `json:"subject"`
}

type examplePage struct {
	Faces         []example `json:"faces"`
	Number        int       `json:"page_number"`
	Size          int       `json:"page_size"`
	TotalPages    int       `json:"total_pages"`
	TotalElements int       `json:"total_elements"`
}

// imageID has the shape of a UUID, which typed clients insist on. Its first half
// stands for the person, so that finding a template reads one record.
func imageID(person, template string) string {
	t := sha256.Sum256([]byte(template))
	return fmt.Sprintf("%s%x-%x", imagePrefix(person), t[:2], t[2:8])
}

func imagePrefix(person string) string {
	p := sha256.Sum256([]byte(person))
	return fmt.Sprintf("%x-%x-%x-", p[:4], p[4:6], p[6:8])
}

func (s server) findExample(r *request) (_ gallery.Person, template string, _ error) {
	id := strings.ToLower(r.PathValue("image"))
	people, err := api.ListPeople.Do(r.Context(), s.Service, api.None{})
	if err != nil {
		return gallery.Person{}, "", err
	}
	for _, p := range people {
		if !strings.HasPrefix(id, imagePrefix(p.ID)) {
			continue
		}
		templates, err := s.templatesOf(r, p)
		if err != nil {
			return p, "", err
		}
		for _, t := range templates {
			if imageID(p.ID, t) == id {
				return p, t, nil
			}
		}
	}
	return gallery.Person{}, "", errNoExample
}

func (s server) templatesOf(r *request, p gallery.Person) (ids []string, err error) {
	whole, err := api.GetPerson.Do(r.Context(), s.Service, p.ID)
	for _, t := range whole.Templates {
		ids = append(ids, t.ID)
	}
	return ids, err
}

// named lists the person of that name, or nobody.
func (s server) named(r *request, name string) ([]gallery.Person, error) {
	p, err := api.FindPerson.Do(r.Context(), s.Service, name)
	if refusal.KindOf(err) == refusal.NotFound {
		return nil, nil
	}
	return []gallery.Person{p}, err
}

func (s server) listExamples(r *request) (page examplePage, err error) {
	page = examplePage{Faces: []example{}, Number: r.params.Number("page", 0, 0, math.MaxInt32), Size: r.params.Number("size", usualPage, 1, maxPage)}
	var people []gallery.Person
	switch name := r.params.Get("subject"); {
	case r.params.Err != nil:
		err = r.params.Err
	case name != "":
		people, err = s.named(r, name)
	default:
		people, err = api.ListPeople.Do(r.Context(), s.Service, api.None{})
	}
	if err != nil {
		return page, err
	}
	for _, p := range people {
		skip := max(0, page.Number*page.Size-page.TotalElements)
		if page.TotalElements += p.Templates; skip >= p.Templates || len(page.Faces) == page.Size {
			continue
		}
		templates, err := s.templatesOf(r, p)
		if err != nil {
			return page, err
		}
		for i := skip; i < len(templates) && len(page.Faces) < page.Size; i++ {
			page.Faces = append(page.Faces, example{imageID(p.ID, templates[i]), p.Name})
		}
	}
	page.TotalPages = (page.TotalElements + page.Size - 1) / page.Size
	return page, nil
}

func (s server) addExample(r *request) (example, error) {
	p, err := r.pictures()
	if err != nil {
		return example{}, err
	}
	name, err := gallery.CleanName(r.params.Get("subject"))
	if err != nil {
		return example{}, fmt.Errorf("subject: %w", err)
	}
	var e gallery.Enrolment
	err = s.Photos.Look(r.Context(), p.File, func(engine *inference.Engine, picture face.Image) (err error) {
		e, err = enrol.Photo(engine, picture, 0)
		return err
	})
	if err != nil {
		return example{}, blameFile(err)
	}
	e.Name = name
	enrolled, err := api.Enrol.Do(r.Context(), s.Service, e)
	if err != nil {
		return example{}, err
	}
	person, templates := enrolled.Person, enrolled.Added
	if len(templates) == 0 {
		// The photo was enrolled before, so the nearest template is its own.
		templates = []string{resultOf(person.ID, s.Gallery.Rank(e.Views[0].Sample, maxPredictions)).Template}
	}
	return example{imageID(person.ID, templates[0]), person.Name}, nil
}

func (s server) deleteExample(r *request) (example, error) {
	p, template, err := s.findExample(r)
	if err == nil {
		_, err = api.RemoveTemplates.Do(r.Context(), s.Service, api.Templates{Person: p.ID, IDs: []string{template}})
	}
	return example{imageID(p.ID, template), p.Name}, err
}

func (s server) exampleCrop(r *request) (api.JPEG, error) {
	p, template, err := s.findExample(r)
	if err != nil {
		return nil, err
	}
	return api.GetCrop.Do(r.Context(), s.Service, api.CropOf{Person: p.ID, Template: template})
}

// deleteExamples means everyone only when there are no parameters at all, and
// not when the subject is empty or misspelt.
func (s server) deleteExamples(r *request) (out deleted, err error) {
	if len(r.params.Values) == 0 {
		people, err := api.RemoveEveryone.Do(r.Context(), s.Service, api.None{})
		for _, p := range people {
			out.Deleted += p.Templates
		}
		return out, err
	}
	if r.params.Get("subject") == "" {
		return out, refusal.Invalid.Errorf("name a subject, or send no parameter at all to delete everyone")
	}
	people, err := s.named(r, r.params.Get("subject"))
	if err != nil || len(people) == 0 {
		return out, err
	}
	templates, err := s.templatesOf(r, people[0])
	if len(templates) > 0 {
		_, err = api.RemoveTemplates.Do(r.Context(), s.Service, api.Templates{Person: people[0].ID, IDs: templates})
	}
	return deleted{len(templates)}, err
}
