package api

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lintel/agent/health"
	"lintel/store"
)

const (
	checkEvery = 2 * time.Second
	// firstScrub leaves the card to the start-up.
	firstScrub, scrubEvery = time.Minute, 7 * 24 * time.Hour
)

// storageFaults gives the state of each part of the storage: nil, or its fault.
func (s *Service) storageFaults() map[string]error {
	faults := map[string]error{"disk": s.people.Check(), "recovery": nil}
	if repairs := s.people.Repairs(); len(repairs) > 0 {
		faults["recovery"] = fmt.Errorf("%s Delete %s once you have seen to this", strings.Join(repairs, " "), filepath.Join(string(s.Config.DataDir), store.ReportFile))
	}
	return faults
}

// storageTrouble lists the faults that there are, for a command that has no daemon to ask.
func (s *Service) storageTrouble() (trouble []string) {
	for part, fault := range s.storageFaults() {
		if fault != nil {
			trouble = append(trouble, part+": "+fault.Error())
		}
	}
	slices.Sort(trouble)
	return trouble
}

// WatchStorage reports, until ctx ends, whether changes can be saved and what has been repaired.
func (s *Service) WatchStorage(ctx context.Context, board *health.Board) error {
	for tick := time.Tick(checkEvery); ; {
		for part, fault := range s.storageFaults() {
			board.Reporter(health.Part{Name: part})(fault)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// ScrubStorage looks for damage in what is seldom read, until ctx ends.
func (s *Service) ScrubStorage(ctx context.Context) error {
	for wait := firstScrub; ; wait = scrubEvery {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
			s.people.Scrub(ctx)
		}
	}
}
