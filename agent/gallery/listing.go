package gallery

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Query asks for one page of the people whose names hold Text, whatever their
// case and accents.
type Query struct {
	Text          string
	Offset, Limit int
	// After, if set, is the last of the page before. Unlike Offset, it skips nobody when others are removed.
	After *Person
}

// Page is some of the people who fit a query, in order of name.
type Page struct {
	People []Person `json:"people"`
	Total  int      `json:"total"`
}

// Page answers a query.
func (g *Gallery) Page(q Query) Page {
	text := fold(strings.TrimSpace(q.Text))
	g.listed.Lock()
	defer g.listed.Unlock()
	if g.listing == nil {
		g.listing = newListing(g.byID)
	}
	lines := g.listing
	if text != "" {
		lines = nil
		for _, line := range g.listing {
			if strings.Contains(line.key, text) {
				lines = append(lines, line)
			}
		}
	}
	if q.After != nil {
		var listed bool
		if q.Offset, listed = slices.BinarySearchFunc(lines, newLine(q.After), line.compare); listed {
			q.Offset++
		}
	}
	shown := lines[min(q.Offset, len(lines)):]
	page := Page{People: make([]Person, min(q.Limit, len(shown))), Total: len(lines)}
	for i := range page.People {
		page.People[i] = *shown[i].Person
	}
	return page
}

// manyPeople is the number of new ones from which the listing is cheaper to make again than to keep in step.
const manyPeople = 1000

func (g *Gallery) dropListing() {
	g.listed.Lock()
	defer g.listed.Unlock()
	g.listing = nil
}

// listing is everyone in order.
type listing []line

type line struct {
	key string
	*Person
}

func newLine(p *Person) line { return line{fold(p.Name), p} }

func (a line) compare(b line) int {
	if order := strings.Compare(a.key, b.key); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
}

func newListing(people map[string]*Person) listing {
	l := make(listing, 0, len(people))
	for _, p := range people {
		l = append(l, newLine(p))
	}
	slices.SortFunc(l, line.compare)
	return l
}

// replace keeps a listing that has been made in step. Either person may be nil.
func (l *listing) replace(old, p *Person) {
	if *l == nil {
		return
	}
	if old != nil {
		i, _ := slices.BinarySearchFunc(*l, newLine(old), line.compare)
		*l = slices.Delete(*l, i, i+1)
	}
	if p != nil {
		i, _ := slices.BinarySearchFunc(*l, newLine(p), line.compare)
		*l = slices.Insert(*l, i, newLine(p))
	}
}

// fold drops case and accents.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Diacritic, r) && unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(text))
}
