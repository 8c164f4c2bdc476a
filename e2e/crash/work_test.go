//go:build crash

package crash

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/gallery"
	"lintel/agent/journal"
	"lintel/face"
	"lintel/inference/models"
)

// fact is what is held on a person. A token or a group is only there or not.
type fact struct {
	templates int
	suspended bool
	card      string
}

// facts are by name, which begins with its kind.
type facts map[string]fact

func (f facts) named(kind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return !strings.HasPrefix(name, kind) })
}

// findings is what a folder is found to hold.
type findings struct {
	facts   facts
	journal journal.Verdict
	faults  []string
}

func read(ctx context.Context, c *api.Client) (found findings, err error) {
	people, peopleErr := api.ListPeople.Call(ctx, c, api.None{})
	tokens, tokensErr := api.ListTokens.Call(ctx, c, api.None{})
	policy, policyErr := api.GetPolicy.Call(ctx, c, api.None{})
	found.journal, err = api.VerifyEvents.Call(ctx, c, "")
	found.faults = storageFaults(ctx, c)
	found.facts, err = facts{}, errors.Join(err, peopleErr, tokensErr, policyErr)
	for _, p := range people {
		standing, permitErr := api.GetPermit.Call(ctx, c, p.ID)
		person, personErr := api.GetPerson.Call(ctx, c, p.ID)
		for _, t := range person.Templates {
			if c.Local != nil { // The socket serves no crops.
				_, cropErr := api.GetCrop.Call(ctx, c, api.CropOf{Person: p.ID, Template: t.ID})
				err = errors.Join(err, cropErr)
			}
		}
		found.facts[p.Name], err = fact{p.Templates, standing.Suspended, strings.Join(standing.Cards, " ")}, errors.Join(err, permitErr, personErr)
	}
	for _, t := range tokens.Tokens {
		found.facts[t.Name] = fact{}
	}
	for _, g := range policy.Groups {
		found.facts[g.Name] = fact{}
	}
	return found, err
}

func storageFaults(ctx context.Context, c *api.Client) []string {
	status, err := api.GetStatus.Call(ctx, c, api.None{})
	if err != nil {
		return []string{err.Error()}
	}
	if status.Daemon != nil {
		for _, f := range status.Daemon.Faults {
			if slices.Contains([]string{"disk", "recovery", "gallery", "journal"}, f.Name) {
				status.Storage = append(status.Storage, f.Name+": "+f.Reason)
			}
		}
	}
	return status.Storage
}

// promise is what may be found after a crash: what was acknowledged, with or without the change that was under way.
type promise struct {
	acknowledged, underWay facts
	// changes is how many the journal must hold.
	changes uint64
}

// broken says how, if it is. A crash is no damage, so it must leave no fault either.
func (p promise) broken(found findings) error {
	switch {
	case !maps.Equal(found.facts, p.acknowledged) && (p.underWay == nil || !maps.Equal(found.facts, p.underWay)):
		return fmt.Errorf("found %v, but %v was acknowledged", found.facts, p.acknowledged)
	case found.journal.Changes < p.changes:
		return fmt.Errorf("the journal holds %d changes of %d", found.journal.Changes, p.changes)
	case !found.journal.Intact:
		return fmt.Errorf("the journal does not verify: %v", found.journal.Findings)
	case len(found.faults) > 0:
		return fmt.Errorf("faults: %v", found.faults)
	}
	return nil
}

// work makes random changes, and knows from itself alone what they should come to.
type work struct {
	*site
	client *api.Client
	promise
	serial int
	// calls counts the requests, and kind names the last change.
	calls int
	kind  string
}

func (s *site) newWork(client *api.Client) *work {
	return &work{site: s, client: client, promise: promise{acknowledged: facts{}}}
}

func call[In, Out any](w *work, op api.Operation[In, Out], in In) (Out, error) {
	w.calls++
	return op.Call(w.Context(), w.client, in)
}

func send[In, Out any](w *work, op api.Operation[In, Out], in In) error {
	_, err := call(w, op, in)
	return err
}

// kinds lists the changes, the usual ones twice.
var kinds = []string{"enrolment", "enrolment", "removal", "removal", "template's removal", "suspension", "card", "token", "group", "unlock"}

func (w *work) step() error { return w.do(kinds[w.IntN(len(kinds))]) }

func (w *work) do(kind string) error {
	w.serial++
	w.underWay = maps.Clone(w.acknowledged)
	people := w.acknowledged.named("person")
	if w.kind = kind; len(people) < 3 && kind != "unlock" {
		w.kind, people = "enrolment", nil
	}
	name := fmt.Sprint("person", w.serial)
	if people != nil && (w.kind != "enrolment" || w.IntN(3) == 0) {
		name = people[w.IntN(len(people))]
	}
	if err := w.change(name); err != nil {
		return err
	}
	if w.acknowledged, w.underWay = w.underWay, nil; w.kind != "unlock" {
		w.changes++
	}
	return nil
}

func (w *work) change(name string) error {
	f := w.underWay[name]
	switch w.kind {
	case "unlock":
		return send(w, api.UnlockDoor, "front")
	case "token":
		return toggle(w, "token", api.AddToken, api.RevokeToken, func(name string) auth.Grant { return auth.Grant{Name: name, Role: auth.Viewer} })
	case "group":
		return toggle(w, "group", api.SetGroup, api.RemoveGroup, func(name string) access.Group { return access.Group{Name: name} })
	case "enrolment":
		f.templates++
		w.underWay[name] = f
		attempts, err := call(w, api.EnrolAll, []gallery.Enrolment{{Name: name, Source: fmt.Sprint(w.serial), Views: []gallery.View{w.view()}, Force: true}})
		if err == nil && attempts[0].Refusal != "" {
			return errors.New(attempts[0].Refusal)
		}
		return err
	}
	found, err := call(w, api.FindPerson, name)
	if err != nil {
		return err
	}
	edit := access.Edit{Person: found.ID}
	switch {
	case w.kind == "suspension":
		f.suspended = !f.suspended
		edit.Suspended = &f.suspended
	case w.kind == "card":
		f.card = fmt.Sprint("7:", w.serial)
		edit.Cards = []string{f.card}
	case w.kind == "removal" || f.templates < 2:
		w.kind = "removal"
		delete(w.underWay, name)
		return send(w, api.RemovePerson, found.ID)
	default:
		person, err := call(w, api.GetPerson, found.ID)
		if err != nil {
			return err
		}
		f.templates--
		w.underWay[name] = f
		return send(w, api.RemoveTemplates, api.Templates{Person: found.ID, IDs: []string{person.Templates[0].ID}})
	}
	w.underWay[name] = f
	return send(w, api.EditPermit, edit)
}

// toggle removes the one thing of a kind, or else adds it.
func toggle[In, Added, Removed any](w *work, kind string, add api.Operation[In, Added], remove api.Operation[string, Removed], named func(string) In) error {
	if there := w.underWay.named(kind); len(there) > 0 {
		delete(w.underWay, there[0])
		return send(w, remove, there[0])
	}
	name := fmt.Sprint(kind, w.serial)
	w.underWay[name] = fact{}
	return send(w, add, named(name))
}

// view is noise, of the size of a face.
func (s *site) view() gallery.View {
	crop, values := face.NewImage(112, 112), make([]float32, 512)
	for i := range crop.Pix {
		crop.Pix[i] = byte(s.Uint32())
	}
	for i := range values {
		values[i] = float32(s.NormFloat64())
	}
	return gallery.View{Sample: face.Sample{Model: models.Weights(models.MBF), Embedding: face.Unit(values)}, Crop: crop}
}

// settle holds a folder to the promise, and goes on from what it holds.
func (w *work) settle(found findings, err error) {
	w.Helper()
	require.NoError(w, err)
	require.NoError(w, w.broken(found))
	w.promise = promise{acknowledged: found.facts, changes: found.journal.Changes}
}

// used is a site on which a daemon has made some changes, and stopped.
func (s *site) used(changes int) *work {
	daemon, client := s.serve()
	w := s.newWork(client)
	for range changes {
		require.NoError(s, w.step())
	}
	daemon.signal(syscall.SIGTERM)
	return w
}
