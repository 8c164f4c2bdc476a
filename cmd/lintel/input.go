package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// readSecret takes no flag, since any user can read a command line.
func readSecret(ctx context.Context, what string) (string, error) {
	input := int(os.Stdin.Fd())
	var password string
	var err error
	if term.IsTerminal(input) {
		password, err = askSecret(input, what)
	} else if password, err = bufio.NewReader(io.LimitReader(os.Stdin, 4096)).ReadString('\n'); errors.Is(err, io.EOF) {
		err = nil
	}
	if password = strings.TrimRight(password, "\r\n"); err == nil && password == "" {
		err = fmt.Errorf("no %s was given", what)
	}
	return password, cmp.Or(ctx.Err(), err)
}

// askSecret reads in raw mode, where Ctrl-C ends the line and the echo comes back.
func askSecret(terminal int, what string) (string, error) {
	state, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword(strings.ToUpper(what[:1]) + what[1:] + ": ")
	if err != nil {
		err = fmt.Errorf("no %s was given: %w", what, err)
	}
	return password, errors.Join(err, term.Restore(terminal, state))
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

// readAtMost reads just enough of a file that is too large to have it refused.
func readAtMost(path string, size int64) (_ []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(file, size+1))
}
