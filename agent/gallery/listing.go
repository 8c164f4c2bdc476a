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
}

// Page is some of the people who fit a query, in order of name.
type Page struct {
	People []Person `json:"people"`
	Total  int      `json:"total"`
}

// Page answers a query.
func (g *Gallery) Page(q Query) Page {
	g.changing.Lock()
	defer g.changing.Unlock()
	if g.listing == nil {
		g.listing = newListing(g.byID)
	}
	page, text := Page{People: []Person{}}, fold(strings.TrimSpace(q.Text))
	for _, line := range g.listing {
		if !strings.Contains(line.key, text) {
			continue
		}
		if page.Total++; page.Total > q.Offset && len(page.People) < q.Limit {
			page.People = append(page.People, *line.Person)
		}
	}
	return page
}

// listing is everyone in order.
type listing []line

type line struct {
	key string
	*Person
}

func newLine(p *Person) line { return line{fold(p.Name), p} }

func (a line) compare(b line) int {
	return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.ID, b.ID))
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
		if unicode.Is(unicode.Diacritic, r) && unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(text))
}
