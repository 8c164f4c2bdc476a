package access

import (
	"fmt"
	"slices"
	"strings"

	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/store"
)

const (
	maxProblemsTold = 20
	maxRowsTold     = 200
)

// Row is one person of an import, who is found by name, or else added.
type Row struct {
	Line int
	Name string
	Edit Edit
	// Problem is why the row could not be read, if so.
	Problem error
}

// Imported tells what an import changed, or in a dry run would change.
type Imported struct {
	DryRun    bool     `json:"dry_run"`
	Added     int      `json:"added"`
	Changed   int      `json:"changed"`
	Unchanged int      `json:"unchanged"`
	NewGroups []string `json:"new_groups"`
	// Rows are the first of those that add or change someone.
	Rows []ImportedRow `json:"rows"`
}

// ImportedRow names the parts of a permit that a row changes.
type ImportedRow struct {
	Line    int      `json:"line"`
	Name    string   `json:"name"`
	New     bool     `json:"new"`
	Changes []string `json:"changes"`
}

// Import applies all the rows or none, and makes the groups that they name. Its error names the bad rows.
func (b *Book) Import(rows []Row, dryRun bool) (Imported, error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	p := plan{
		book: b, change: change{permits: map[string]Permit{}, site: b.site.clone()},
		result: Imported{DryRun: dryRun, NewGroups: []string{}, Rows: []ImportedRow{}},
		groups: map[string]string{}, names: make(map[string]int, len(rows)), cards: make(map[Card]int, len(rows)),
	}
	for _, row := range rows {
		p.blame(row.Line, p.add(row))
	}
	p.checkCardsOfOthers()
	p.checkSpellings()
	if p.problems != nil {
		return Imported{}, p.refusal()
	}
	if dryRun || len(p.permits) == 0 {
		return p.result, nil
	}
	return p.result, b.commit(p.change)
}

// plan is an import that has not been committed.
type plan struct {
	book *Book
	change
	result Imported
	// groups are ids by the names met so far; names and cards tell the line that has each.
	groups   map[string]string
	names    map[string]int
	cards    map[Card]int
	problems []problem
}

type problem struct {
	line int
	err  error
}

func (p *plan) blame(line int, err error) {
	if err != nil {
		p.problems = append(p.problems, problem{line, err})
	}
}

func (p *plan) add(row Row) error {
	if row.Problem != nil {
		return row.Problem
	}
	name, err := gallery.CleanName(row.Name)
	if err != nil {
		return err
	}
	person, known := p.book.gallery.Named(name)
	if !known {
		// Cells pick up no-break spaces and line breaks that nobody sees.
		name = strings.Join(strings.Fields(name), " ")
		person, known = p.book.gallery.Named(name)
	}
	if first, ok := p.names[name]; ok {
		return fmt.Errorf("%q is on line %d too; give a person one row, and two people different names", name, first)
	}
	p.names[name] = row.Line
	if !known && strings.Contains(name, "?") {
		return fmt.Errorf("%q has a question mark, which Excel puts in the place of what it cannot save; save the sheet as \"CSV UTF-8\"", name)
	}
	old := p.book.current(person.ID)
	permit, err := p.book.edited(old, row.Edit, p.groupID)
	if err != nil {
		return err
	}
	for _, card := range permit.Cards {
		if first, ok := p.cards[card]; ok {
			return fmt.Errorf("the person on line %d has the same card; a card belongs to one person", first)
		}
		p.cards[card] = row.Line
	}

	changes := differences(old, permit)
	switch {
	case !known:
		p.create = append(p.create, store.NewPerson(name))
		person.ID = p.create[len(p.create)-1].ID
		p.result.Added++
	case len(changes) > 0:
		p.result.Changed++
	default:
		p.result.Unchanged++
		return nil
	}
	p.permits[person.ID] = permit
	if len(p.result.Rows) < maxRowsTold {
		p.result.Rows = append(p.result.Rows, ImportedRow{row.Line, name, !known, changes})
	}
	return nil
}

func (p *plan) groupID(name string) (string, error) {
	if id, ok := p.groups[name]; ok {
		return id, nil
	}
	id, missing := p.site.groupID(name)
	if missing != nil {
		g, err := p.site.setGroup(Group{Name: name})
		if err != nil {
			return "", err
		}
		id, p.result.NewGroups = g.ID, append(p.result.NewGroups, g.Name)
	}
	p.groups[name] = id
	return id, nil
}

// checkCardsOfOthers comes last, since a later row may take a card from its holder.
func (p *plan) checkCardsOfOthers() {
	for card, line := range p.cards {
		if holder, held := p.book.cards[card]; held {
			if name, _ := p.book.gallery.Name(holder); p.names[name] == 0 {
				p.blame(line, p.book.cardTaken(card))
			}
		}
	}
}

// checkSpellings keeps a row that is meant to suspend someone from adding their double instead.
func (p *plan) checkSpellings() {
	if len(p.create) == 0 {
		return
	}
	absent := map[string]string{}
	for _, known := range p.book.gallery.People() {
		if p.names[known.Name] == 0 {
			absent[gallery.Likeness(known.Name)] = known.Name
		}
	}
	for _, added := range p.create {
		if known, ok := absent[gallery.Likeness(added.Name)]; ok {
			p.blame(p.names[added.Name], fmt.Errorf("%q may be %q, who is listed already; spell it so or, if they are two, first add the new one with `lintel people add`", added.Name, known))
		}
	}
}

func (p *plan) refusal() error {
	slices.SortStableFunc(p.problems, func(a, b problem) int { return a.line - b.line })
	var lines []string
	for _, problem := range p.problems[:min(len(p.problems), maxProblemsTold)] {
		lines = append(lines, fmt.Sprintf("line %d: %v", problem.line, problem.err))
	}
	if more := len(p.problems) - maxProblemsTold; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return refusal.Invalid.Errorf("nothing was imported:\n%s", strings.Join(lines, "\n"))
}

// differences names the parts in which two permits differ, but for the PIN.
func differences(a, b Permit) []string {
	parts := []string{}
	note := func(part string, same bool) {
		if !same {
			parts = append(parts, part)
		}
	}
	note("groups", slices.Equal(a.Groups, b.Groups))
	note("doors", slices.Equal(a.Doors, b.Doors))
	note("cards", slices.Equal(a.Cards, b.Cards))
	note("from", a.From == b.From)
	note("until", a.Until == b.Until)
	note("suspended", a.Suspended || !b.Suspended)
	note("resumed", b.Suspended || !a.Suspended)
	if c := LatestConsent(b.Consents); c != LatestConsent(a.Consents) {
		note("consent", c.Withdrawn)
		note("consent withdrawn", !c.Withdrawn)
	}
	return parts
}
