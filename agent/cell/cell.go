// Package cell keeps text from being taken for a formula by a spreadsheet.
package cell

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Some spreadsheets split a row at semicolons or tabs, whatever its quotes, so a cell may begin after one too.
const (
	start   = `((?:^|[;\t\r\n])[\s\pZ"]*)`
	signs   = "=+@＝＋－＠-"
	formula = `('*[` + signs + `])`
)

var bare, guarded = regexp.MustCompile(start + formula), regexp.MustCompile(start + `'` + formula)

// Guard puts an apostrophe before whatever could begin a formula.
func Guard(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	if unicode.IsLetter(first) && !strings.ContainsAny(text, ";\t\r\n") || !strings.ContainsAny(text, signs) {
		return text
	}
	return bare.ReplaceAllString(text, "$1'$2")
}

// Unguard gives back the text that Guard was given.
func Unguard(text string) string {
	if !strings.Contains(text, "'") {
		return text
	}
	return guarded.ReplaceAllString(text, "$1$2")
}
