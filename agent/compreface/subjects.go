package compreface

import (
	"lintel/agent/api"
)

type subject struct {
	Subject string `json:"subject"`
}

type subjectList struct {
	Subjects []string `json:"subjects"`
}

type deleted struct {
	Deleted int `json:"deleted"`
}

type updated struct {
	Updated bool `json:"updated"`
}

func (s server) listSubjects(r *request) (subjectList, error) {
	people, err := api.ListPeople.Do(r.Context(), s.Service, api.None{})
	list := subjectList{make([]string, len(people))}
	for i, p := range people {
		list.Subjects[i] = p.Name
	}
	return list, err
}

func (s server) addSubject(r *request) (in subject, err error) {
	if err := r.decode(&in); err != nil {
		return in, err
	}
	p, err := api.AddPerson.Do(r.Context(), s.Service, in.Subject)
	return subject{p.Name}, err
}

func (s server) renameSubject(r *request) (updated, error) {
	var in subject
	if err := r.decode(&in); err != nil {
		return updated{}, err
	}
	p, err := api.FindPerson.Do(r.Context(), s.Service, r.PathValue("subject"))
	if err == nil {
		_, err = api.RenamePerson.Do(r.Context(), s.Service, api.Renaming{Person: p.ID, Name: in.Subject})
	}
	return updated{true}, err
}

func (s server) deleteSubject(r *request) (subject, error) {
	p, err := api.FindPerson.Do(r.Context(), s.Service, r.PathValue("subject"))
	if err == nil {
		_, err = api.RemovePerson.Do(r.Context(), s.Service, p.ID)
	}
	return subject{p.Name}, err
}

func (s server) deleteSubjects(r *request) (deleted, error) {
	people, err := api.RemoveEveryone.Do(r.Context(), s.Service, api.None{})
	return deleted{len(people)}, err
}
