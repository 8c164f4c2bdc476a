package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/store"
)

// maxRecords bounds the groups, the rules and the holidays, each.
const maxRecords = 1000

// Separators part the items of a list, so no group's name may hold one.
const Separators = ",;|\n"

// record is a group, a rule or a holiday. Each is found by its id, or by its name in any case.
type record interface {
	key() (kind, id, name string)
}

func (g Group) key() (kind, id, name string)   { return "group", g.ID, g.Name }
func (r Rule) key() (kind, id, name string)    { return "rule", r.ID, r.Name }
func (h Holiday) key() (kind, id, name string) { return "holiday", h.ID, h.Name }

func find[T record](list []T, which string) (int, error) {
	clean, _ := gallery.CleanName(which)
	named := -1
	for i := range list {
		switch kind, id, name := list[i].key(); {
		case id == which:
			return i, nil
		case strings.EqualFold(name, clean) && named >= 0:
			return 0, twinError(kind, name, idOf(list[named]), id)
		case strings.EqualFold(name, clean):
			named = i
		}
	}
	if named >= 0 {
		return named, nil
	}
	kind, _, _ := (*new(T)).key()
	return 0, refusal.NotFound.Errorf("there is no %s %.64q; `lintel access list` shows those that there are", kind, which)
}

// put adds a record to a list, or replaces the one of its id.
func put[T record](list *[]T, r T) error {
	kind, id, name := r.key()
	at, missing := find(*list, id)
	switch other, err := find(*list, name); {
	case refusal.KindOf(err) == refusal.Conflict:
		return err
	case err == nil && (missing != nil || other != at):
		return refusal.Conflict.Errorf("there is a %s %q already; choose another name", kind, name)
	case missing == nil:
		(*list)[at] = r
	case len(*list) == maxRecords:
		return refusal.TooLarge.Errorf("there may be %d %ss", maxRecords, kind)
	default:
		*list = append(*list, r)
	}
	return nil
}

// idFor returns the id of the record that which picks, or a new one if which is empty.
func idFor[T record](list []T, which string) (string, error) {
	if which == "" {
		kind, _, _ := (*new(T)).key()
		return store.NewID(kind[:1]), nil
	}
	i, err := find(list, which)
	if err != nil {
		return "", err
	}
	_, id, _ := list[i].key()
	return id, nil
}

func take[T record](list *[]T, which string) (taken T, _ error) {
	i, err := find(*list, which)
	if err == nil {
		taken = (*list)[i]
		*list = slices.Delete(*list, i, i+1)
	}
	return taken, err
}

// changePolicy commits what edit makes of a copy of the policy.
func changePolicy[T any](b *Book, edit func(*Policy) (T, error)) (T, error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	site := b.site.clone()
	result, err := edit(&site.Policy)
	if err == nil {
		err = b.commit(change{site: site})
	}
	return result, err
}

// Policy returns the groups, rules and holidays.
func (b *Book) Policy() Policy {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return Policy{append([]Group{}, b.site.Groups...), append([]Rule{}, b.site.Rules...), append([]Holiday{}, b.site.Holidays...)}
}

// Members counts the people in each group, by its id.
func (b *Book) Members() map[string]int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return maps.Clone(b.members)
}

// SetGroup adds a group, or renames the one that its ID picks.
func (b *Book) SetGroup(g Group) (Group, error) {
	return changePolicy(b, func(p *Policy) (Group, error) { return p.setGroup(g) })
}

func (p *Policy) setGroup(g Group) (_ Group, err error) {
	if g.ID, err = idFor(p.Groups, g.ID); err != nil {
		return g, err
	}
	if g.Name, err = gallery.CleanName(g.Name); err != nil {
		return g, err
	}
	if strings.ContainsAny(g.Name, Separators) || strings.ContainsFunc(g.Name, unicode.IsControl) {
		return g, refusal.Invalid.Errorf("a group's name may hold no comma, semicolon, bar or line break, since those part a list of groups")
	}
	return g, put(&p.Groups, g)
}

// RemoveGroup removes a group and its rules. A new group of the same name has no members.
func (b *Book) RemoveGroup(which string) (Group, error) {
	return changePolicy(b, func(p *Policy) (Group, error) {
		g, err := take(&p.Groups, which)
		p.Rules = slices.DeleteFunc(p.Rules, func(r Rule) bool { return r.Group == g.ID })
		return g, err
	})
}

func (b *Book) groupID(which string) (string, error) { return b.site.groupID(which) }

func (p *Policy) groupID(which string) (string, error) {
	i, err := find(p.Groups, which)
	if err != nil {
		return "", refusal.Invalid.Mark(err)
	}
	return p.Groups[i].ID, nil
}

// SetRule adds a rule, or replaces the one that its ID picks. Its group may be given by name.
func (b *Book) SetRule(r Rule) (Rule, error) {
	return changePolicy(b, func(p *Policy) (Rule, error) {
		var errs [4]error
		r.ID, errs[0] = idFor(p.Rules, r.ID)
		r.Name, errs[1] = gallery.CleanName(r.Name)
		r.Group, errs[2] = p.groupID(r.Group)
		r.Doors, errs[3] = editList("door", nil, r.Doors, nil, nil, b.Doors().Find)
		switch err := cmp.Or(errs[:]...); {
		case err != nil:
			return r, err
		case strings.EqualFold(r.Name, PersonalRule):
			return r, refusal.Invalid.Errorf("%q names the doors that a person has of their own; choose another name", PersonalRule)
		case len(r.Doors) == 0:
			return r, refusal.Invalid.Errorf("a rule needs a door")
		case r.Hours.IsZero():
			return r, refusal.Invalid.Errorf("a rule needs hours, such as \"mon-fri 08:00-18:00\" or \"always\"")
		}
		return r, put(&p.Rules, r)
	})
}

// RemoveRule removes a rule.
func (b *Book) RemoveRule(which string) (Rule, error) {
	return changePolicy(b, func(p *Policy) (Rule, error) { return take(&p.Rules, which) })
}

// SetHoliday adds a holiday, or replaces the one that its ID picks. Without Until it lasts a day.
func (b *Book) SetHoliday(h Holiday) (Holiday, error) {
	return changePolicy(b, func(p *Policy) (Holiday, error) {
		var errs [4]error
		h.ID, errs[0] = idFor(p.Holidays, h.ID)
		h.Name, errs[1] = gallery.CleanName(h.Name)
		h.From, errs[2] = ParseDate(string(h.From))
		h.Until, errs[3] = ParseDate(string(cmp.Or(h.Until, h.From)))
		from, _ := time.Parse(time.DateOnly, string(h.From))
		switch err := cmp.Or(errs[:]...); {
		case err != nil:
			return h, err
		case !h.From.wholeDay() || !h.Until.wholeDay():
			return h, refusal.Invalid.Errorf("a holiday is whole days, each written as 2027-12-25")
		case h.Until < h.From:
			return h, refusal.Invalid.Errorf("the holiday would end (%s) before it begins (%s)", h.Until, h.From)
		case h.Yearly && h.Until.compare(from.AddDate(1, 0, 0)) >= 0:
			return h, refusal.Invalid.Errorf("a yearly holiday lasts less than a year")
		}
		return h, put(&p.Holidays, h)
	})
}

// RemoveHoliday removes a holiday.
func (b *Book) RemoveHoliday(which string) (Holiday, error) {
	return changePolicy(b, func(p *Policy) (Holiday, error) { return take(&p.Holidays, which) })
}

// GroupName is the name of the group of that id.
func (b *Book) GroupName(id string) string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.groupNames[id]
}
