package roster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"lintel/agent/access"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
)

func file(text string) File { return File{Content: []byte(text)} }

func encoded(t *testing.T, e encoding.Encoding, text string) []byte {
	content, err := e.NewEncoder().Bytes([]byte(text))
	require.NoError(t, err)
	return content
}

// outcome is each row's name and edit, or the first thing that is wrong.
func outcome(f File) string {
	rows, err := Read(f)
	if err != nil {
		return fmt.Sprint(refusal.KindOf(err), ": ", err)
	}
	var lines []string
	for _, r := range rows {
		if r.Problem != nil {
			return fmt.Sprintf("line %d: %v", r.Line, r.Problem)
		}
		lines = append(lines, fmt.Sprint(r.Name, r.Edit.Cards, r.Edit.Parts()))
	}
	return strings.Join(lines, "\n")
}

func TestEveryLocaleGivesTheSamePeople(t *testing.T) {
	const want = `Zoë Müller[12:3456] [groups =["Staff" "Night"] cards =1 until 2027-01-31 suspended false]
Lee, Jo[] [groups =[] cards =0 until 2027-02-01 suspended true]`
	const german = "Name;Groups;Card;Until;Suspended\r\nZoë Müller;Staff, Night;12:3456;31.01.2027;FALSCH\r\nLee, Jo;;;01.02.2027;WAHR\r\n;;;;\r\n"
	for name, f := range map[string]File{
		"plain":      file("name,groups,cards,until,suspended\nZoë Müller,Staff|Night,12:3456,2027-01-31,\n\"Lee, Jo\",,,2027-02-01,yes"),
		"American":   file("\ufeffName,Group,Card No.,Valid until,Suspended\r\nZoë Müller,Staff; Night,12:3456,1/31/2027 12:00:00 AM,FALSE\r\n\"Lee, Jo\",,,2/1/2027 0:00,TRUE\r\n"),
		"British":    file("Staff list,,\n\nname, groups, cards, until, suspended,,\nZoë Müller, \"Staff,Night\", 12:3456, 31/01/2027\n\"Lee, Jo\",,,01/02/2027,x,,\n"),
		"German":     file(german),
		"sep":        file("sep=~\n" + strings.ReplaceAll(german, ";", "~")),
		"old Mac":    file(strings.ReplaceAll(german, "\n", "")),
		"Western":    {Content: encoded(t, charmap.Windows1252, german), Encoding: "cp1252"},
		"UTF-16":     {Content: encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), strings.ReplaceAll(german, ";", "\t"))},
		"BOM wins":   {Content: []byte("\ufeff" + german), Encoding: "windows-1252"},
		"name parts": file("First name;Surname;Groups;Facility;Card;To;Suspended\nZoë;Müller;\"Staff\nNight\";12;\"=\"\"03456\"\"\";31-Jan-27;0\n;Lee, Jo;;12;;Monday, February 1, 2027;1\n"),
		"own headings": {
			Content: []byte("氏名,電話,groups,cards,期限,suspended\nZoë Müller,1,Staff|Night,'12:3456,2027年1月31日,\n\"Lee, Jo\",2,,,2027/2/1,y\n"),
			Columns: []string{"氏名=name", "電話=ignore", "期限=Valid until"},
		},
	} {
		require.Equal(t, want, strings.Replace(outcome(f), ":03456", ":3456", 1), name)
	}
	require.Equal(t, "Lee, Jo[] []", outcome(file("sep=;\nname\nLee, Jo\n")))
}

func TestDates(t *testing.T) {
	for _, c := range []struct{ cells, order, want string }{
		{"01/02/2027", "", "may be 2027-02-01 (--dates dmy) or 2027-01-02 (--dates mdy)"},
		{"01/02/2027", "mdy", "until 2027-01-02]"},
		{"2027-01-02", "dmy", "until 2027-01-02]"},
		{"03/03/2027", "", "until 2027-03-03]"},
		{"01/02/2027|13/02/2027", "", "until 2027-02-01]"},
		{"13/02/2027|02/13/2027", "", `"13/02/2027" on line 2 and "02/13/2027" on line 3`},
		{"02/13/2027", "dmy", "not a date"},
		{"31/01/27", "", "or 2031-01-27 (--dates ymd)"},
		{"1/31/27", "", "until 2027-01-31]"},
		{"2027. 1. 31.", "", "until 2027-01-31]"},
		{"20270131", "", "until 2027-01-31]"},
		{"31.1.2027 17:30:00", "", "until 2027-01-31 17:30]"},
		{"1/31/2027 5:30 PM", "", "until 2027-01-31 17:30]"},
		{"2027-01-31T17:30:00Z", "", "not a date"},
		{"2027-01-31 25:00", "", "not a date"},
		{"30.02.2027", "", "not a date"},
		{"31/1/2570", "", "not a date"},
		{"9999-12-31", "", "until 9999-12-31]"},
		{"Jan-27", "", "not a date"},
		{"46418", "", "format the column as dates"},
		{"2027-01-31", "dym", "dmy, mdy or ymd"},
	} {
		f := file("name;until\nA;" + strings.ReplaceAll(c.cells, "|", "\nB;"))
		f.Dates = c.order
		require.Contains(t, outcome(f), c.want, c)
	}
}

func TestCards(t *testing.T) {
	for cell, want := range map[string]string{
		"212,07041": "A[212,07041]", "1:2,3:4": "A[1:2 3:4]", "0013900673, 0013900674": "A[0013900673 0013900674]", "7|8": "A[7 8]",
		"1.3E+10": "digits are lost", "1,23457E+11": "digits are lost", "69:36:00": "a time", "2,9": "a time", "212,0704": "a time",
		"13,900,673": "facility:number", "13 900 673": "facility:number", "12345678901": "facility:number",
	} {
		got := outcome(file("name;card\nA;" + cell))
		require.Contains(t, got, want, cell)
		require.True(t, strings.HasPrefix(got, "A[") || !strings.Contains(got, cell), "a card is not repeated")
	}
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for want, f := range map[string]File{
		"invalid: no row of headings":             file("Ada,Staff\n"),
		"invalid: this is a workbook":             file("PK\x03\x04"),
		"line 3 is not UTF-8 text":                {Content: encoded(t, charmap.Windows1251, "name\nAda\nАня\n")},
		"line 1 is not UTF-8 text":                file("n\x00a\x00m\x00e\x00"),
		"is no encoding":                          {Encoding: "ansi"},
		`mean nothing to Lintel: ["Untill"]`:      file("name,Untill\n"),
		`"until" and "expires" both mean`:         file("name,until,expires\n"),
		"is not HEADING=COLUMN":                   {Columns: []string{"a=pin"}},
		"line 3: a quotation mark":                file("name,groups\nA,\n\"B,\nC,\n"),
		"line 2: cell 3 has no heading":           file("name,groups\nLee, Jo,Staff\n"),
		"line 3: the row has 1 of the 2":          file("name,groups\nAda,\nPrinted on Monday\n"),
		"a row above the headings":                file("Ada,yes\nname,suspended\nZoe,no\n"),
		"line 2: the row has 2 of the 3":          file("name,groups,until\nAda,Sta"),
		`line 2: suspended is "maybe"`:            file("name,suspended\nAda,maybe\n"),
		"too_large: the file may be 15 MB":        {Content: make([]byte, MaxSize+1)},
		"too_large: the file may have 200000 row": file("name\n" + strings.Repeat("a\n", maxRows+1)),
	} {
		require.Contains(t, outcome(f), want)
	}
}

func TestAnExportKeepsTextAsText(t *testing.T) {
	written := Write(slices.Values([]access.Standing{{Person: gallery.Person{Name: "=1+1"}, Groups: []string{"@a", "b"}, Cards: []string{"12:34"}, Until: "2027-01-31"}}))
	require.Contains(t, string(written), "\r\n'=1+1,'@a | b,,'12:34,,2027-01-31,no,,,,,,\r\n")
}

func TestAnExportImportsAgain(t *testing.T) {
	text := func(runes string) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.SampledFrom([]rune(runes)), 1, 6, -1).Filter(func(s string) bool { return s == strings.TrimSpace(s) })
	}
	date := rapid.SampledFrom([]access.Date{"", "2027-01-02", "2027-12-31 17:30"})
	rapid.Check(t, func(t *rapid.T) {
		p := access.Standing{
			Person: gallery.Person{Name: text("aé李 1=-'\",;|\t\n").Draw(t, "name")},
			Groups: rapid.SliceOfN(text("aé 1=-'\""), 0, 3).Draw(t, "groups"), Doors: []string{"front", "2"},
			Cards: rapid.SliceOfN(rapid.SampledFrom([]string{"0:1", "12:34", "raw:37:1ABCDEF"}), 0, 3).Draw(t, "cards"),
			From:  date.Draw(t, "from"), Until: date.Draw(t, "until"), Suspended: rapid.Bool().Draw(t, "suspended"),
		}
		rows, err := Read(File{Content: Write(slices.Values([]access.Standing{p}))})
		require.NoError(t, err)
		lists := access.Lists{Groups: p.Groups, Doors: p.Doors, Cards: p.Cards}
		require.Equal(t, []access.Row{{Line: 2, Name: p.Person.Name, Edit: access.Edit{Lists: lists, From: new(string(p.From)), Until: new(string(p.Until)), Suspended: &p.Suspended}}}, rows)
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("sep=;\nname;groups;facility;card;from;until;suspended\n\"A\";b|c;1;2;1/2/27 5:00 PM;31-Jan-2027;no\n"))
	f.Add([]byte("name,consent given,consent how,consent until,withdrawn\nA,31.1.2027,written,,yes\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		rows, err := Read(File{Content: content})
		require.True(t, err == nil || refusal.KindOf(err) != refusal.Failed)
		for _, r := range rows {
			if r.Problem == nil && r.Edit.Until != nil {
				_, err := access.ParseDate(*r.Edit.Until)
				require.NoError(t, err)
			}
		}
	})
}

func BenchmarkRead100k(b *testing.B) {
	content := []byte("name;groups;card;from;until\n")
	for i := range 100_000 {
		content = fmt.Appendf(content, "Person %d;Staff|Team %d;%d;%d/1/2027;%d/12/2028\n", i, i%100, i+1, 1+i%28, 1+i%31)
	}
	for b.Loop() {
		rows, err := Read(File{Content: content})
		require.NoError(b, err)
		require.NoError(b, rows[0].Problem)
	}
}
