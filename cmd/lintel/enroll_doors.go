package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/event"
)

// askForDoors asks someone at a terminal which doors a person may open, if there are any.
func (a *app) askForDoors(ctx context.Context, name string) ([]string, error) {
	if a.out.json || !onTerminal() || !term.IsTerminal(int(os.Stdin.Fd())) {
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

// readLine takes the end of the input for an empty line, and leaves a read that ctx cuts short to the process's end.
func readLine(ctx context.Context, input *bufio.Reader) (string, error) {
	lines := make(chan string, 1)
	go func() {
		line, _ := input.ReadString('\n')
		lines <- line
	}()
	select {
	case line := <-lines:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// checkDoors finds a misspelt door before anyone is enrolled.
func checkDoors(ctx context.Context, client *api.Client, doors []string) error {
	if len(doors) == 0 {
		return nil
	}
	policy, err := api.GetPolicy.Call(ctx, client, api.None{})
	if err != nil {
		return err
	}
	return doorsAmong(policy.Doors, doors)
}

func doorsAmong(all access.Doors, doors []string) error {
	for _, door := range doors {
		if _, err := all.Find(door); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) giveDoors(ctx context.Context, client *api.Client, person event.Person, doors []string) error {
	standing, err := api.EditPermit.Call(ctx, client, access.Edit{Person: person.ID, Add: access.Lists{Doors: doors}})
	if err != nil {
		return fmt.Errorf("%q is enrolled, but was given no door: %w", person.Name, err)
	}
	a.out.note("%s has the doors: %s", plain(person.Name), list(standing.Doors))
	return nil
}
