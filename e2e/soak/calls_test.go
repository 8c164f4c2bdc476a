//go:build soak

package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"lintel/agent/event"
	"lintel/testkit"
)

// client leaves no idle connection, which would count as the daemon's.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

type body struct {
	kind    string
	content []byte
}

func (s *site) form(pairs ...string) *body {
	kind, content := testkit.Form(s, pairs...)
	return &body{kind, content}
}

// open makes a call, such as "GET /healthz". It may fail amid the faults, but never with a 500.
func (s *site) open(ctx context.Context, call string, b *body) (*http.Response, error) {
	method, path, _ := strings.Cut(call, " ")
	if b == nil {
		b = &body{}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.console+path, bytes.NewReader(b.content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", b.kind)
	request.Header.Set("X-Api-Key", s.token)
	response, err := client.Do(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	err = fmt.Errorf("%s: %s %s", call, response.Status, bytes.TrimSpace(text))
	if response.StatusCode == http.StatusInternalServerError {
		s.Error(err)
	}
	return nil, err
}

// read returns a whole answer. It is waited for even when the storm has ended.
func (s *site) read(call string, b *body) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	response, err := s.open(ctx, call, b)
	if errors.Is(err, context.DeadlineExceeded) {
		s.Error(err)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func (s *site) fetch(call string, b *body, answer any) error {
	text, err := s.read(call, b)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

// call is an act that succeeds if the answer holds want.
func (s *site) call(name, call string, b *body, want string) act {
	return act{name, func(context.Context, *rand.Rand) error {
		text, err := s.read(call, b)
		if err == nil && !bytes.Contains(text, []byte(want)) {
			err = fmt.Errorf("%s gave %.200q", call, text)
		}
		return err
	}}
}

func (s *site) queries() (acts []act) {
	for _, path := range []string{"people", "events?limit=100", "events?type=match", "events/export", "events/verify", "changes", "cameras", "doors", "system", "cameras/porch/snapshot"} {
		acts = append(acts, s.call("API query", "GET /api/v1/"+path, nil, ""))
	}
	return append(acts, s.call("remote unlock", "POST /api/v1/doors/front/unlock", nil, ""),
		act{"command", func(context.Context, *rand.Rand) error { return s.command("status").Run() }})
}

func (s *site) uploads() []act {
	return []act{
		s.call("API identify", "POST /api/v1/identify", s.form("file", s.photo("A")), `"name":"A"`),
		s.call("CompreFace recognise", "POST /api/v1/recognition/recognize", s.form("file", s.photo("B")), `"subject":"B"`),
		s.call("CompreFace verify", "POST /api/v1/verification/verify", s.form("source_image", s.photo("A"), "target_image", s.photo("B")), `"similarity"`),
	}
}

// enrolment keeps someone who is in front of a camera enrolled for a few seconds.
func (s *site) enrolment() act {
	photo := s.form("name", "C", "file", s.photo("C"))
	return act{"enrolment and removal", func(ctx context.Context, dice *rand.Rand) error {
		var answer struct {
			Results []struct{ Person event.Person }
		}
		if err := s.fetch("POST /api/v1/people", photo, &answer); err != nil {
			return err
		}
		wait(ctx, between(dice, 0, 6*time.Second))
		_, err := s.read("DELETE /api/v1/people/"+answer.Results[0].Person.ID, nil)
		return err
	}}
}
