package roster

import (
	"bytes"
	"encoding/csv"
	"iter"
	"strings"

	"lintel/agent/access"
	"lintel/agent/cell"
)

// Write makes a file that Read takes again, and that a spreadsheet opens as UTF-8.
func Write(people iter.Seq[access.Standing]) []byte {
	file := bytes.NewBufferString("\ufeff")
	w := csv.NewWriter(file)
	w.UseCRLF = true
	_ = w.Write(append([]string{string(name), string(groups), string(doors), string(cards), string(from), string(until), string(suspended)}, consentHeadings...)) // memory takes any write
	list := func(items []string) string { return guard(strings.Join(items, " | ")) }
	for p := range people {
		held := "no"
		if p.Suspended {
			held = "yes"
		}
		_ = w.Write(append([]string{guard(p.Person.Name), list(p.Groups), list(p.Doors), list(p.Cards), string(p.From), string(p.Until), held}, consentCells(p)...))
	}
	w.Flush()
	return file.Bytes()
}

// guard also keeps a spreadsheet from taking a card for a time, or 007 for 7.
func guard(text string) string {
	if text = cell.Guard(text); isNumeric(text) {
		return "'" + text
	}
	return text
}

func isNumeric(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "'"), "0123456789") == 0
}

// unguard undoes guard, and the ="007" with which other programs keep text as it is.
func unguard(text string) string {
	if inner, ok := strings.CutPrefix(text, `="`); ok && strings.Index(inner, `"`) == len(inner)-1 {
		return strings.TrimSuffix(inner, `"`)
	}
	if isNumeric(text) {
		text = strings.TrimPrefix(text, "'")
	}
	return cell.Unguard(text)
}
