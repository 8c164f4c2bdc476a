package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/event"
)

// askForDoors asks someone at a terminal which doors a person may open, if there are any.
func (a *app) askForDoors(ctx context.Context, name string) ([]string, error) {
	if a.out.json || !onTerminal(os.Stderr) || !onTerminal(os.Stdin) {
		return nil, nil
	}
	policy, err := ask(ctx, a, api.GetPolicy, api.None{})
	if err != nil || len(policy.Doors) == 0 {
		return nil, err
	}
	for input := bufio.NewReader(os.Stdin); ; {
		fmt.Fprintf(os.Stderr, "Which doors may %s open at any hour? Choose from %s, or press Enter to give none: ", plain(name), list(policy.Doors))
		answer, err := readLine(ctx, input)
		if err != nil {
			return nil, err
		}
		doors := strings.Fields(strings.ReplaceAll(answer, ",", " "))
		if err = doorsAmong(policy.Doors, doors); err == nil {
			return doors, nil
		}
		a.out.note("%v", err)
	}
}

// checkEdit finds a misspelt door, or a mistake in the consent, before anyone is enrolled.
func checkEdit(ctx context.Context, client *api.Client, e access.Edit) error {
	if e.Consent != nil {
		if _, err := api.CheckConsent.Call(ctx, client, *e.Consent); err != nil {
			return err
		}
	}
	if len(e.Add.Doors) == 0 {
		return nil
	}
	policy, err := api.GetPolicy.Call(ctx, client, api.None{})
	if err != nil {
		return err
	}
	return doorsAmong(policy.Doors, e.Add.Doors)
}

func doorsAmong(all access.Doors, doors []string) error {
	for _, door := range doors {
		if _, err := all.Find(door); err != nil {
			return err
		}
	}
	return nil
}

func (e *enroller) give(ctx context.Context, person event.Person) error {
	edit := e.edit
	edit.Person = person.ID
	// A folder is enrolled again and again, which must not undo a withdrawal or pass for a renewal.
	if e.folder && edit.Consent != nil {
		if standing, err := api.GetPermit.Call(ctx, e.client, person.ID); err != nil || standing.Consent != access.ConsentNone {
			e.out.note("%s keeps the record that they have (%s); to change it, use `lintel consent give`", plain(person.Name), standing.Consent)
			if edit.Consent = nil; err != nil || len(edit.Add.Doors) == 0 {
				return err
			}
		}
	}
	standing, err := api.EditPermit.Call(ctx, e.client, edit)
	if err != nil {
		return fmt.Errorf("%q is enrolled, but this was not recorded (%s): %w", person.Name, strings.Join(edit.Parts(), ", "), err)
	}
	if len(edit.Add.Doors) > 0 {
		e.out.note("%s has the doors: %s", plain(person.Name), list(standing.Doors))
	}
	if edit.Consent != nil {
		e.out.note("%s: consent %s", plain(person.Name), plain(access.LatestConsent(standing.Consents).String()))
	}
	return nil
}
