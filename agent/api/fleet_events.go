package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"lintel/agent/auth"
	"lintel/agent/journal"
)

// FindSiteEvents asks every device of the site, at a manager. A filter's door may follow a device's name.
var FindSiteEvents = operation("fleet.events", auth.Viewer, (*Service).findSiteEvents)

const (
	searchTime = 5 * time.Second
	// MostSiteEvents is how many one search gives.
	MostSiteEvents = 1000
)

// SiteQuery asks for the newest events that fit a filter, at one device or with no name at all.
type SiteQuery struct {
	journal.Filter
	Device string
	Limit  int
}

// SiteEvents are the newest first, by the clocks of their devices.
type SiteEvents struct {
	// Events have no crops, which stay at their devices.
	Events []Event `json:"events"`
	// More says that there are older ones.
	More bool `json:"more"`
	// Missing are the devices whose events are not all there.
	Missing []Missing `json:"missing"`
}

// Missing is a device that did not answer, or not in full.
type Missing struct {
	Device string `json:"device"`
	Reason string `json:"reason"`
}

func (s *Service) findSiteEvents(ctx context.Context, q SiteQuery) (SiteEvents, error) {
	if err := cmp.Or(s.Fleet.MayAsk(), s.Resolve(&q.Filter)); err != nil {
		return SiteEvents{}, err
	}
	if device, door, ok := strings.Cut(q.Door, "/"); ok {
		q.Device, q.Door = device, door
	}
	request, err := json.Marshal(q)
	if err != nil {
		return SiteEvents{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	replies, err := s.Fleet.Ask(ctx, request, q.Device)
	found := SiteEvents{Events: []Event{}, Missing: []Missing{}}
	for _, reply := range replies {
		var page Events
		if reply.Err == nil && json.Unmarshal(reply.Body, &page) != nil {
			reply.Err = errors.New("its answer cannot be read")
		} else if page.Incomplete {
			reply.Err = errors.New("part of its journal cannot be read")
		}
		if reply.Err != nil {
			found.Missing = append(found.Missing, Missing{reply.Name, reply.Err.Error()})
		}
		found.More = found.More || page.Next != 0
		for _, e := range page.Events {
			// A device speaks only for itself, and may still have a name that has been erased.
			if e.Device = reply.Name; e.Person != nil {
				e.Person.Name, _ = s.Gallery.Name(e.Person.ID)
			}
			found.Events = append(found.Events, Event{Event: e.Event})
		}
	}
	slices.SortFunc(found.Missing, func(a, b Missing) int { return cmp.Compare(a.Device, b.Device) })
	slices.SortStableFunc(found.Events, func(a, b Event) int { return b.Time.Compare(a.Time.Time) })
	if len(found.Events) > q.Limit {
		found.Events, found.More = found.Events[:q.Limit], true
	}
	return found, err
}

// answerSearch serves findSiteEvents, of this device or of another.
func (s *Service) answerSearch(request []byte) ([]byte, error) {
	var q SiteQuery
	if err := json.Unmarshal(request, &q); err != nil {
		return nil, err
	}
	page, err := s.findEvents(context.Background(), EventQuery{q.Filter, Paging{Limit: min(max(q.Limit, 1), MostSiteEvents)}})
	if err != nil {
		return nil, err
	}
	return json.Marshal(page)
}
