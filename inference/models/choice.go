package models

import (
	"cmp"
	"slices"
)

// Choice is a way to run a network on the CPU.
type Choice struct {
	Form    Form `json:"form"`
	Threads int  `json:"threads"`
}

// Choose says how networks are to run from now on, where the options leave that open.
func (l *Library) Choose(choices map[ID]Choice) { l.choices.Store(&choices) }

// Choice is how Load runs a network.
func (l *Library) Choice(id ID) Choice {
	s, _ := l.lookUp(id) // Loading it tells of any error.
	return l.choice(id, s)
}

func (l *Library) choice(id ID, s source) Choice {
	var chosen Choice
	open := l.forms(s)
	if l.options.Form == Auto {
		open = s.accurate
	}
	if all := l.choices.Load(); all != nil && slices.Contains(open, (*all)[id].Form) {
		chosen = (*all)[id]
	}
	return Choice{cmp.Or(chosen.Form, l.forms(s)[0]), max(1, cmp.Or(l.options.Threads, chosen.Threads))}
}

// Accurate lists the forms in which a network is accurate enough for a door.
func (l *Library) Accurate(id ID) []Form {
	s, _ := l.lookUp(id)
	return s.accurate
}

// Proven lists the Accurate forms that may be chosen unasked. An embedder in Full
// moves scores enough to show in the figures of accuracy.
func (l *Library) Proven(id ID) []Form {
	s, _ := l.lookUp(id)
	return s.proven()
}

func (s source) proven() []Form {
	return slices.DeleteFunc(slices.Clone(s.accurate), func(f Form) bool { return f == Full && s.embedder.ID != "" })
}

// Forms lists those that a network may run in, with the default first. Unless
// the options name one, they are all the Proven ones.
func (l *Library) Forms(id ID) []Form {
	s, _ := l.lookUp(id)
	return l.forms(s)
}

func (l *Library) forms(s source) []Form {
	switch l.options.Form {
	case Auto:
		return append([]Form{s.int8}, slices.DeleteFunc(s.proven(), func(f Form) bool { return f == s.int8 })...)
	case Int8:
		return []Form{s.int8}
	}
	return []Form{l.options.Form}
}
