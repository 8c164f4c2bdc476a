package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/enrol"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/inference"
)

func (a *app) enrollCommand() *cobra.Command {
	var dir string
	var options enrolOptions
	c := &cobra.Command{
		Use:     "enroll {NAME FILE... | --dir DIR}",
		Aliases: []string{"enrol"},
		Short:   "Add a person from photos or clips",
		Long: `Add a person from photos or short clips that show them alone, or add to someone
who is enrolled already. One sharp photo from the front is enough. Every file
gets a result, and a running daemon knows the face at once.

Enrolment opens no door by itself. Give doors with --door, or answer the question
that a terminal is asked, or put the person in a group afterwards.

With --consent, their agreement to the site's text is recorded too.`,
		Example: `  lintel enroll "Ada Lovelace" ada.jpg ada-at-the-door.mp4
  lintel enroll --dir people/`,
		Args: func(c *cobra.Command, args []string) error {
			if dir != "" {
				return needs(0, 0)(c, args)
			}
			return cmp.Or(needs(2, math.MaxInt)(c, args), checkNameIsWhole(args))
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			items, err := a.enrolItems(dir, args)
			if err != nil {
				return err
			}
			if options.doors == nil && dir == "" {
				if options.doors, err = a.askForDoors(ctx, args[0]); err != nil {
					return err
				}
			}
			options.folder = dir != ""
			return a.enroll(ctx, items, options)
		}),
	}
	c.Flags().StringVar(&dir, "dir", "", "enrol everyone in this `folder`, which holds a folder for each person")
	c.Flags().UintVar(&options.face, "face", 0, "take this face of several, counting from 1 at the left")
	c.Flags().BoolVar(&options.force, "force", false, "enrol a face that seems to be someone else's")
	c.Flags().StringSliceVar(&options.doors, "door", nil, "let them open the door of this `name` at any hour; repeat it for several")
	consentFlags(c, &options.consent, "consent", "consent-")
	_ = c.MarkFlagDirname("dir")
	return c
}

// checkNameIsWhole refuses `enroll Ada Lovelace ada.jpg`, which would enrol her as Ada.
func checkNameIsWhole(args []string) error {
	if len(args) < 3 || strings.Contains(args[1], "/") || len(filepath.Ext(args[1])) > 1 {
		return nil
	}
	if _, err := os.Stat(args[1]); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("there is no file %q; if it is part of the name, put the whole name in quotes, as in %q", args[1], args[0]+" "+args[1])
}

func (a *app) enrolItems(dir string, args []string) (items []enrol.Item, err error) {
	if dir != "" {
		for _, folder := range enrol.Strangers(dir) {
			a.out.note("%s: skipped, as other programs keep strangers there; if it is a person, use `lintel enroll NAME FILE...`", plain(folder))
		}
		return enrol.Folder(dir)
	}
	if _, err := gallery.CleanName(args[0]); err != nil {
		return nil, usageError{err}
	}
	for _, file := range args[1:] {
		items = append(items, enrol.Item{Name: args[0], Path: file})
	}
	return items, nil
}

type enrolOptions struct {
	face    uint
	force   bool
	doors   []string
	consent access.ConsentEdit
	folder  bool
}

// edit is what each person gets of whom a file is enrolled.
func (o enrolOptions) edit() access.Edit {
	e := access.Edit{Add: access.Lists{Doors: o.doors}}
	if o.consent != (access.ConsentEdit{}) {
		e.Consent = &o.consent
	}
	return e
}

type enrolResult struct {
	File    string       `json:"file"`
	Person  event.Person `json:"person"`
	Added   int          `json:"added"`
	Warning string       `json:"warning,omitempty"`
}

func (a *app) enroll(ctx context.Context, items []enrol.Item, options enrolOptions) error {
	engines, err := a.engines(ctx, len(items))
	if err != nil {
		return err
	}
	client, err := a.hold(ctx)
	if err != nil {
		return err
	}
	if err := checkEdit(ctx, client, options.edit()); err != nil {
		return err
	}
	e := enroller{app: a, client: client, edit: options.edit(), folder: options.folder, given: map[string]bool{}}
	err = eachFile(ctx, a, engines, items, func(item enrol.Item) string { return item.Path },
		func(engine *inference.Engine, item enrol.Item) (gallery.Enrolment, error) {
			enrolment, err := enrol.File(ctx, engine, item.Path, int(options.face))
			if errors.As(err, new(inference.SeveralFaces)) {
				err = fmt.Errorf("%w (--face 1 chooses the first)", err)
			}
			enrolment.Name, enrolment.Force = item.Name, options.force
			return enrolment, err
		},
		func(file string, enrolment gallery.Enrolment) error {
			if e.waiting = append(e.waiting, heldFile{file: file, enrolment: enrolment}); len(e.waiting) > min(len(items)/mostAtOnce, mostAtOnce-1) {
				e.offer(ctx)
			}
			return nil
		})
	e.offer(ctx)
	refused := e.settle(ctx)
	return cmp.Or(e.failure, err, refused)
}

// mostAtOnce is how many files of a large folder share one wait for the disk.
const mostAtOnce = 32

// enroller holds back the files that the gallery refuses. A photo that is unlike
// a person's first may be like a later one, and the files' order must not decide.
type enroller struct {
	*app
	client *api.Client
	// waiting are yet to be offered.
	waiting, held []heldFile
	// edit goes to each person of whom a file is enrolled; given has their ids.
	edit    access.Edit
	given   map[string]bool
	folder  bool
	failure error
}

type heldFile struct {
	file      string
	enrolment gallery.Enrolment
	refusal   error
}

func (e *enroller) offer(ctx context.Context) {
	if len(e.waiting) == 0 {
		return
	}
	var enrolments []gallery.Enrolment
	for _, h := range e.waiting {
		enrolments = append(enrolments, h.enrolment)
	}
	attempts, err := api.EnrolAll.Call(ctx, e.client, enrolments)
	for i, h := range e.waiting {
		if h.refusal = err; err == nil && attempts[i].Refusal != "" {
			h.refusal = errors.New(attempts[i].Refusal)
		}
		if h.refusal != nil {
			e.held = append(e.held, h)
		} else {
			e.report(ctx, h.file, attempts[i].Enrolled)
		}
	}
	e.waiting = nil
}

func (e *enroller) report(ctx context.Context, file string, enrolled gallery.Enrolled) {
	outcome := "enrolled"
	if len(enrolled.Added) == 0 {
		outcome = "already enrolled"
	}
	if e.edit.Consent != nil { // give tells what comes of it
		enrolled.Warning = strings.TrimRight(strings.TrimSuffix(enrolled.Warning, api.WithheldWarning), "; ")
	}
	person := event.Person{ID: enrolled.Person.ID, Name: enrolled.Person.Name}
	e.out.result(enrolResult{file, person, len(enrolled.Added), enrolled.Warning}, "%s: %s as %s", plain(file), outcome, plain(person.Name))
	if enrolled.Warning != "" {
		e.out.note("%s: warning: %s", plain(file), enrolled.Warning)
	}
	if (len(e.edit.Add.Doors) > 0 || e.edit.Consent != nil) && !e.given[person.ID] {
		e.given[person.ID] = true
		e.failure = cmp.Or(e.failure, e.give(ctx, person))
	}
}

// settle offers the held files again while any gets in, and then refuses the rest.
func (e *enroller) settle(ctx context.Context) error {
	for len(e.held) > 0 && ctx.Err() == nil {
		held := e.held
		e.held = nil
		for _, h := range held {
			e.waiting = append(e.waiting, h)
			e.offer(ctx)
		}
		if len(e.held) == len(held) {
			break
		}
	}
	var refused error
	for _, h := range e.held {
		e.out.refuse(h.file, h.refusal)
		refused = errRefused
	}
	return refused
}
