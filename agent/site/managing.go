package site

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"lintel/agent/fleet"
	"lintel/agent/refusal"
)

// Invitation admits one device.
type Invitation struct {
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
}

// Invite makes a code, which works while this daemon runs.
func (m *Member) Invite() (Invitation, error) {
	if err := m.MayAsk(); err != nil {
		return Invitation{}, err
	}
	code, err := m.node.Invite()
	return Invitation{code, time.Now().Add(fleet.InviteLife).UTC().Truncate(time.Second)}, explain(err)
}

// Promote makes a plain door a manager, and returns its name.
func (m *Member) Promote(device string) (string, error) {
	found, err := m.others(device)
	if err != nil {
		return "", err
	}
	return found[0].Name, explain(m.node.Promote(found[0].ID))
}

// Expel shuts a device out, with those that it invited and that are not to be kept. It returns all their names.
func (m *Member) Expel(device string, keep ...string) (expelled []string, _ error) {
	found, err := m.others(append([]string{device}, keep...)...)
	if err != nil {
		return nil, err
	}
	var kept []string
	for _, member := range found[1:] {
		kept = append(kept, member.ID)
	}
	before := living(m.node.Status().Members)
	if err := m.node.Expel(found[0].ID, kept...); err != nil {
		return nil, explain(err)
	}
	after := m.node.Status()
	m.follow(after)
	for _, member := range before {
		if !slices.ContainsFunc(living(after.Members), func(still fleet.Member) bool { return still.ID == member.ID }) {
			expelled = append(expelled, member.Name)
		}
	}
	return expelled, nil
}

func living(members []fleet.Member) []fleet.Member {
	return slices.DeleteFunc(slices.Clone(members), func(member fleet.Member) bool { return member.Role == fleet.Expelled })
}

// others finds devices other than this, by name or id, for a manager that runs.
func (m *Member) others(devices ...string) (found []fleet.Member, _ error) {
	if err := m.MayAsk(); err != nil {
		return nil, err
	}
	status := m.node.Status()
	for _, device := range devices {
		called := slices.DeleteFunc(living(status.Members), func(member fleet.Member) bool {
			return member.ID != device && !strings.EqualFold(member.Name, strings.TrimSpace(device))
		})
		switch {
		case len(called) == 0:
			return nil, refusal.NotFound.Errorf("the site has no device %.64q; `lintel fleet status` shows those that it has", device)
		case len(called) > 1:
			return nil, errTwins(called[0], called[1])
		case called[0].ID == status.ID:
			return nil, refusal.Invalid.Errorf("%q is this device; name another", called[0].Name)
		}
		found = append(found, called[0])
	}
	return found, nil
}

func errTwins(a, b fleet.Member) error {
	return refusal.Conflict.Errorf("two devices are called %q, so each one's doors pass for the other's; expel one by its id (%s or %s), and have it join under another name", a.Name, a.ID, b.ID)
}

// SetLockdown begins or ends that of the whole site.
func (m *Member) SetLockdown(on bool) error {
	if err := m.mayManage(); err != nil {
		return err
	}
	defer m.recheckDoors()
	return m.replica.SetLockdown(on)
}

// Held says why this device's doors must let nobody in, or nil. It never waits.
func (m *Member) Held() error {
	switch err := m.shutOut(); {
	case err != nil:
		return err
	case m.catchingUp.Load():
		return refusal.Conflict.Errorf("this device has yet to get all of its site's records, and so cannot tell whether the site is in lockdown; see that a manager is on")
	case m.Role() != "" && m.replica.LockedDown():
		return refusal.Conflict.Errorf("the whole site is in lockdown; end that with `lintel fleet end-lockdown` at a manager: %s", *m.managers.Load())
	}
	return nil
}

// MayAsk refuses unless this is a manager whose daemon runs.
func (m *Member) MayAsk() error { return cmp.Or(m.mayManage(), m.needDaemon()) }

// Ask sends a request to one device or, with no name, to all. There is a reply for each, this one included.
func (m *Member) Ask(ctx context.Context, request []byte, device string) (replies []fleet.Reply, _ error) {
	own := fleet.Reply{Name: m.Status().Device}
	here := strings.EqualFold(own.Name, strings.TrimSpace(device))
	if device == "" || here {
		own.Body, own.Err = m.Answer(request)
		replies = append(replies, own)
	}
	if here {
		return replies, nil
	}
	var ids []string
	if device != "" {
		found, err := m.others(device)
		if err != nil {
			return nil, err
		}
		ids = append(ids, found[0].ID)
	}
	others, err := m.node.Ask(ctx, request, ids...)
	return append(replies, others...), explain(err)
}
