package roster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// order is that of day, month and year in the dates that do not show their own.
type order string

const (
	unknownOrder order = ""
	dmy          order = "dmy"
	mdy          order = "mdy"
	ymd          order = "ymd"
)

// Years outside these are of another calendar, such as Thailand's 2570. Databases write "never" as 9999.
const firstYear, lastYear, never = 1900, 2199, 9999

var (
	timeOfDay = regexp.MustCompile(`(?i)[ T,]+(\d\d?):(\d\d)(?::\d\d(?:\.0+)?)? ?([ap])?(?:\.? ?m\.?)?$`)
	datePart  = regexp.MustCompile(`(\d+)(?:st|nd|rd|th)?|\p{L}+`)
	// units follow the numbers in Chinese, Japanese, Korean and Bulgarian.
	units = []string{"年", "月", "日", "년", "월", "일", "г"}
)

// written is a date taken apart.
type written struct {
	// numbers are in the order written, and shown is that order if the date itself shows it.
	numbers      [3]int
	shown        order
	shortYear    bool
	hour, minute int
}

func takeApart(cell string) (w written, ok bool) {
	text := norm.NFKC.String(cell)
	if m := timeOfDay.FindStringSubmatch(text); m != nil {
		text = strings.TrimSuffix(text, m[0])
		w.hour, _ = strconv.Atoi(m[1])
		w.minute, _ = strconv.Atoi(m[2])
		if half := strings.ToLower(m[3]); half != "" && w.hour <= 12 {
			w.hour = w.hour%12 + 12*strings.Index("ap", half)
		}
	}
	var parts []string
	named := -1
	for _, m := range datePart.FindAllStringSubmatch(text, 8) {
		switch month, isDay := calendarWord(m[0]); {
		case m[1] != "":
			parts = append(parts, m[1])
		case month != 0 && named < 0:
			named, parts = len(parts), append(parts, strconv.Itoa(month))
		case !isDay && !slices.Contains(units, m[0]):
			return w, false
		}
	}
	if len(parts) == 1 && len(parts[0]) == len("20270131") {
		parts = []string{parts[0][:4], parts[0][4:6], parts[0][6:]}
	}
	if len(parts) != len(w.numbers) {
		return w, false
	}
	for i, part := range parts {
		w.numbers[i], _ = strconv.Atoi(part)
	}
	switch w.shortYear = len(parts[0]) <= 2 && len(parts[2]) <= 2; {
	case len(parts[0]) > 2:
		w.shown = ymd
	case named == 0:
		w.shown = mdy
	case named == 1, !w.shortYear && strings.Contains(text, "."): // no locale puts the month first with dots
		w.shown = dmy
	}
	return w, named != 2
}

// calendarWord reads the English name of a month or a weekday, whole or cut short.
func calendarWord(word string) (month int, isDay bool) {
	begins := func(name fmt.Stringer) bool {
		return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name.String()), strings.ToLower(word))
	}
	for i := range 12 {
		if begins(time.Month(i + 1)) {
			return i + 1, false
		}
		isDay = isDay || begins(time.Weekday(i%7))
	}
	return 0, isDay
}

// in returns the date as package access reads it, if it is one in that order.
// Midnight is how spreadsheets and databases write a whole day.
func (w written) in(o order) (string, bool) {
	at := func(part rune) int { return w.numbers[strings.IndexRune(string(o), part)] }
	year, month, day := at('y'), time.Month(at('m')), at('d')
	if w.shortYear {
		year += 2000
	}
	t := time.Date(year, month, day, w.hour, w.minute, 0, 0, time.UTC)
	exists := t.Month() == month && t.Day() == day && t.Minute() == w.minute
	return strings.TrimSuffix(t.Format("2006-01-02 15:04"), " 00:00"), exists && (firstYear <= year && year <= lastYear || year == never)
}

// readings lists the orders in which w is a date.
func (w written) readings() []order {
	return slices.DeleteFunc([]order{dmy, mdy, ymd}, func(o order) bool {
		_, ok := w.in(o)
		return !ok || w.shown != unknownOrder && o != w.shown
	})
}

func (c column) holdsDates() bool {
	return c == from || c == until || c == consentGiven || c == consentUntil || c == consentWithdrawn
}

type dateCell struct {
	line int
	text string
}

func (s *sheet) datesOf(records []record) (cells []dateCell) {
	for _, r := range records {
		for i, text := range r.cells[:min(len(r.cells), len(s.columns))] {
			if c := s.columns[i]; text != "" && c.holdsDates() {
				cells = append(cells, dateCell{r.line, text})
			}
		}
	}
	return cells
}

// dateOrder is the order that the user gave, or else the only one that fits all the file's dates.
func dateOrder(given string, cells []dateCell) (order, error) {
	fitting := []order{dmy, mdy, ymd}
	if o := order(strings.ToLower(given)); slices.Contains(fitting, o) {
		return o, nil
	} else if given != "" {
		return o, fmt.Errorf("the order of dates is dmy, mdy or ymd, and not %.20q", given)
	}
	var narrowed dateCell
	seen := map[string]bool{}
	for _, cell := range cells {
		if seen[cell.text] {
			continue
		}
		seen[cell.text] = true
		w, ok := takeApart(cell.text)
		readings := w.readings()
		if !ok || w.shown != unknownOrder || len(readings) == 0 {
			continue
		}
		left := slices.DeleteFunc(slices.Clone(fitting), func(o order) bool { return !slices.Contains(readings, o) })
		if len(left) == 0 {
			return unknownOrder, fmt.Errorf("the dates %.40q on line %d and %.40q on line %d have day and month in different orders, so the others cannot be trusted; "+
				"write them all as 2027-01-31", narrowed.text, narrowed.line, cell.text, cell.line)
		}
		if len(left) < len(fitting) {
			fitting, narrowed = left, cell
		}
	}
	if len(fitting) > 1 {
		return unknownOrder, nil
	}
	return fitting[0], nil
}

func (s *sheet) date(cell string) (date *string, err error) {
	if date = s.datesRead[cell]; date == nil {
		date, err = s.dates.read(cell)
		s.datesRead[cell] = date
	}
	return date, err
}

func (o order) read(cell string) (*string, error) {
	if cell == "" {
		return &cell, nil
	}
	w, ok := takeApart(cell)
	var dates, options []string
	for _, reading := range w.readings() {
		if date, _ := w.in(reading); cmp.Or(w.shown, o, reading) == reading && !slices.Contains(dates, date) {
			dates, options = append(dates, date), append(options, fmt.Sprintf("%s (--dates %s)", date, reading))
		}
	}
	switch _, notNumber := strconv.ParseFloat(cell, 64); {
	case ok && len(dates) == 1:
		return &dates[0], nil
	case ok && len(dates) > 1:
		return nil, fmt.Errorf("%.40q may be %s; say which", cell, strings.Join(options, " or "))
	case notNumber == nil:
		return nil, fmt.Errorf("%.40q is a number; format the column as dates, and save the sheet again", cell)
	}
	return nil, fmt.Errorf("%.40q is not a date; write it as 2027-01-31, or with the site's time of day as 2027-01-31 17:00", cell)
}
