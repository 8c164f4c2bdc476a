package api

import (
	"context"
	"os"
	"strings"
	"time"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/clock"
	"lintel/agent/config"
)

// The operations on groups, rules, holidays and the clock. One that sets a
// record adds it, unless it has an ID. A record is picked by its id or its name.
var (
	GetPolicy     = operation("policy", auth.Viewer, (*Service).getPolicy)
	SetGroup      = policyChange("group.set", (*access.Book).SetGroup, describeGroup)
	RemoveGroup   = policyChange("group.remove", (*access.Book).RemoveGroup, describeGroup)
	SetRule       = policyChange("rule.set", (*access.Book).SetRule, describeRule)
	RemoveRule    = policyChange("rule.remove", (*access.Book).RemoveRule, describeRule)
	SetHoliday    = policyChange("holiday.set", (*access.Book).SetHoliday, describeHoliday)
	RemoveHoliday = policyChange("holiday.remove", (*access.Book).RemoveHoliday, describeHoliday)
	GetClock      = operation("clock", auth.Viewer, (*Service).getClock)
	ConfirmClock  = operation("confirm-clock", auth.Admin, (*Service).confirmClock)
)

// Policy is all that belongs to the whole site.
type Policy struct {
	Doors    []string         `json:"doors"`
	Groups   []Group          `json:"groups"`
	Rules    []access.Rule    `json:"rules"`
	Holidays []access.Holiday `json:"holidays"`
}

// Group is a group with its size.
type Group struct {
	access.Group
	Members int `json:"members"`
}

// Clock is the site's time, and whether it is trusted.
type Clock struct {
	Time time.Time `json:"time"`
	// Zone is its name, or the abbreviation of the system's.
	Zone    string       `json:"time_zone"`
	Trusted bool         `json:"trusted"`
	Source  clock.Source `json:"source,omitempty"`
	// Matters says whether anything at a door depends on it.
	Matters bool `json:"matters"`
}

// Confirmation is the time on the admin's own clock.
type Confirmation struct {
	Time time.Time `json:"time"`
}

func (s *Service) openAccess() (err error) {
	s.Clock = clock.Open(s.people, clock.Machine{Files: os.DirFS("/"), Synchronised: clock.Synchronised})
	s.Access, err = access.Open(s.people, s.Gallery, access.Site{Zone: s.Config.TimeZone.Location(), ClockTrusted: s.Clock.Trusted})
	s.followDoors(s.Config.Doors)
	return err
}

// followDoors tells the rules which doors there are.
func (s *Service) followDoors(doors []config.Door) {
	var names access.Doors
	var hours []access.Schedule
	for _, d := range doors {
		names, hours = append(names, d.Name), append(hours, d.StayOpen)
	}
	s.Access.SetDoors(names, hours...)
}

func (s *Service) getPolicy(context.Context, None) (Policy, error) {
	stored, members := s.Access.Policy(), s.Access.Members()
	p := Policy{append([]string{}, s.Access.Doors()...), []Group{}, stored.Rules, stored.Holidays}
	for _, g := range stored.Groups {
		p.Groups = append(p.Groups, Group{g, members[g.ID]})
	}
	return p, nil
}

func policyChange[In, Out any](action string, change func(*access.Book, In) (Out, error), describe func(*access.Book, Out) []string) Operation[In, Out] {
	return operation(action, auth.Admin, func(s *Service, ctx context.Context, in In) (Out, error) {
		out, err := change(s.Access, in)
		return out, s.record(ctx, err, action, describe(s.Access, out)...)
	})
}

func describeGroup(_ *access.Book, g access.Group) []string { return []string{g.Name, g.ID} }

func describeRule(b *access.Book, r access.Rule) []string {
	return []string{r.Name, "group " + b.GroupName(r.Group), "doors " + strings.Join(r.Doors, " "), r.Hours.String()}
}

func describeHoliday(_ *access.Book, h access.Holiday) []string {
	return []string{h.Name, h.Dates()}
}

func (s *Service) getClock(context.Context, None) (Clock, error) {
	now := time.Now().In(s.Access.Zone).Truncate(time.Second)
	c := Clock{now, now.Location().String(), s.Clock.Trusted(), s.Clock.Source(), s.Access.NeedsClock()}
	if now.Location() == time.Local {
		c.Zone, _ = now.Zone()
	}
	return c, nil
}

func (s *Service) confirmClock(ctx context.Context, c Confirmation) (Clock, error) {
	now := time.Now().In(s.Access.Zone)
	if err := s.record(ctx, s.Clock.Confirm(now, c.Time), "clock.confirm", now.Format(time.RFC3339)); err != nil {
		return Clock{}, err
	}
	return s.getClock(ctx, None{})
}
