package roster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"lintel/agent/access"
)

// column is what a column of the sheet means.
type column string

const (
	name      column = "name"
	firstName column = "first name"
	lastName  column = "last name"
	groups    column = "groups"
	doors     column = "doors"
	cards     column = "cards"
	facility  column = "facility"
	from      column = "from"
	until     column = "until"
	suspended column = "suspended"
	ignore    column = "ignore"

	consentGiven     column = "consent given"
	consentHow       column = "consent how"
	consentUntil     column = "consent until"
	consentText      column = "consent text"
	consentWithdrawn column = "consent withdrawn"
	guardian         column = "guardian"
)

// synonyms are the other headings of each column.
var synonyms = map[column][]string{
	name:      {"full name", "person"},
	firstName: {"given name", "forename"},
	lastName:  {"surname", "family name"},
	groups:    {"group"},
	doors:     {"door"},
	cards:     {"card", "card number", "card no"},
	facility:  {"facility code", "site code"},
	from:      {"valid from", "start", "start date"},
	until:     {"valid until", "valid to", "to", "end", "end date", "expires", "expiry", "expiry date"},
	suspended: nil,
	ignore:    {"note", "notes", "remark", "remarks", "comment", "comments", "email", "phone", "mobile", "department", "title"},

	consentGiven:     {"consent date", "consent from", "consented"},
	consentHow:       {"consent method", "consent form"},
	consentUntil:     {"consent expires", "consent expiry", "consent end"},
	consentText:      nil,
	consentWithdrawn: {"withdrawn"},
	guardian:         {"consent guardian"},
}

// headings maps each simplified heading to its column, with those that the user has chosen.
func headings(chosen []string) (map[string]column, error) {
	usual := map[string]column{}
	for c, others := range synonyms {
		for _, heading := range append(others, string(c)) {
			usual[simplify(heading)] = c
		}
	}
	known := maps.Clone(usual)
	for _, choice := range chosen {
		at := strings.LastIndex(choice, "=")
		c := usual[simplify(choice[at+1:])]
		if at < 1 || c == "" {
			return nil, fmt.Errorf("%.80q is not HEADING=COLUMN, where the column is one of: %s", choice, allColumns())
		}
		known[simplify(choice[:at])] = c
	}
	return known, nil
}

func allColumns() string {
	var all []string
	for c := range synonyms {
		all = append(all, string(c))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// simplify drops a heading's case, spaces and punctuation.
func simplify(heading string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(heading)), strings.TrimSpace(heading))
}

func (s *sheet) has(c column) bool { return slices.Contains(s.columns, c) }

func (s *sheet) understood() int { return len(slices.DeleteFunc(slices.Clone(s.columns), isNone)) }

func isNone(c column) bool { return c == "" }

// width counts the columns up to the last that has a meaning.
func (s *sheet) width() int {
	width := len(s.columns)
	for isNone(s.columns[width-1]) {
		width--
	}
	return width
}

// checkHeader passes over no column unasked: it might be the one that ends someone's permit.
func (s *sheet) checkHeader() error {
	var unknown []string
	for i, c := range s.columns {
		heading := strings.TrimSpace(s.header[i])
		switch first := slices.Index(s.columns, c); {
		case c == "" && heading != "":
			unknown = append(unknown, heading)
		case c != "" && c != ignore && first < i:
			return fmt.Errorf("the columns %.40q and %.40q both mean %q; keep one, or add --column \"%.40s=ignore\"", s.header[first], heading, c, heading)
		}
	}
	switch {
	case unknown != nil:
		return fmt.Errorf("these columns mean nothing to Lintel: %.40q; say what each is, as with --column \"%.40s=ignore\", choosing from: %s", unknown[:min(len(unknown), 20)], unknown[0], allColumns())
	case s.has(name) && (s.has(firstName) || s.has(lastName)):
		return errors.New("there is a column for the name, and one for a part of it; ignore one of them, or use --column \"name=last name\"")
	case slices.ContainsFunc(s.above, func(cells []string) bool { return len(cells) >= s.width() && filled(cells) >= min(2, s.width()) }):
		return errors.New("a row above the headings may be a person, as after sorting the whole sheet; move it below them, or delete it")
	case s.has(facility) && !s.has(cards):
		return errors.New("there is a column for the facility, but none for the card")
	}
	return nil
}

func (s *sheet) row(r record) access.Row {
	row := access.Row{Line: r.line}
	var given, family, site, held string
	for i := range max(len(s.columns), len(r.cells)) {
		var c column
		var cell string
		var err error
		if i < len(s.columns) {
			c = s.columns[i]
		}
		if i < len(r.cells) {
			cell = r.cells[i]
		}
		switch c {
		case name, lastName:
			family = cell
		case firstName:
			given = cell
		case groups:
			row.Edit.Groups = split(cell, access.Separators)
		case doors:
			row.Edit.Doors = split(cell, access.Separators)
		case cards:
			held = cell
		case facility:
			site = cell
		case from:
			row.Edit.From, err = s.date(cell)
		case until:
			row.Edit.Until, err = s.date(cell)
		case suspended:
			row.Edit.Suspended, err = yesOrNo(cell)
		case "":
			if cell != "" {
				err = fmt.Errorf("cell %d has no heading; add one, or put a cell that holds a %q in quotation marks", i+1, s.reader.Comma)
			}
		}
		row.Problem = cmp.Or(row.Problem, err)
	}
	if err := s.consent(&row.Edit, r.cells); row.Problem == nil {
		row.Problem = err
	}
	if row.Name = strings.TrimSpace(given + " " + family); s.has(cards) {
		var err error
		row.Edit.Cards, err = cardsIn(held, site)
		row.Problem = cmp.Or(row.Problem, err)
	}
	return row
}

// split never returns nil, since an empty cell empties the list.
func split(cell, separators string) []string {
	items := []string{}
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var (
	rounded    = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?\d+$`)
	calculated = regexp.MustCompile(`^\d+([.,]\d+|:\d\d:\d\d.*)$`)
)

// shortestListed is the fewest digits that count as a whole card beside a comma.
const shortestListed = 7

func cardsIn(cell, facility string) ([]string, error) {
	// A comma also stands within a card, and within a number that a spreadsheet has formatted.
	separators := access.Separators
	isFragment := func(part string) bool { return len(part) < shortestListed && !strings.Contains(part, ":") }
	if strings.Contains(cell, ",") && (slices.ContainsFunc(split(cell, separators), isFragment) || rounded.MatchString(cell)) {
		separators = strings.ReplaceAll(separators, ",", "")
	}
	list := split(cell, separators)
	for i, card := range list {
		if facility != "" {
			list[i] = facility + ":" + card
		}
		const remedy = "format the column as text, and enter the card again"
		switch _, err := access.ParseCard(list[i]); {
		case err == nil:
		case rounded.MatchString(card):
			return nil, errors.New("the spreadsheet has rounded the card to a number like 1.2E+10, and its digits are lost; " + remedy)
		case calculated.MatchString(card):
			return nil, errors.New("the spreadsheet has taken the card for a time or an amount; " + remedy)
		default:
			return nil, err
		}
	}
	return list, nil
}

// Excel writes TRUE and FALSE in its own language.
var (
	yeses = strings.Fields("yes y x 1 true ja oui si sí sì sim wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz doğru истина")
	noes  = strings.Fields("no n 0 false nein nee nej nei non não falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş ложь")
)

func yesOrNo(cell string) (*bool, error) {
	word := strings.ToLower(cell)
	if word == "" || slices.Contains(noes, word) || slices.Contains(yeses, word) {
		return new(slices.Contains(yeses, word)), nil
	}
	return nil, fmt.Errorf("suspended is %.20q; write yes or no", cell)
}
