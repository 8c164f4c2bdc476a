package roster

import (
	"bytes"
	"encoding/csv"
	"strings"

	"lintel/agent/access"
)

// Write makes a file that Read takes again, and that a spreadsheet opens as UTF-8.
func Write(people []access.Standing) []byte {
	file := bytes.NewBufferString("\ufeff")
	w := csv.NewWriter(file)
	w.UseCRLF = true
	_ = w.Write([]string{string(name), string(groups), string(doors), string(cards), string(from), string(until), string(suspended)}) // memory takes any write
	list := func(items []string) string { return guard(strings.Join(items, " | ")) }
	for _, p := range people {
		held := "no"
		if p.Suspended {
			held = "yes"
		}
		_ = w.Write([]string{guard(p.Person.Name), list(p.Groups), list(p.Doors), list(p.Cards), string(p.From), string(p.Until), held})
	}
	w.Flush()
	return file.Bytes()
}

// guard puts an apostrophe before text that a spreadsheet would take for a formula, a number or a time.
func guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func needsGuard(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "'"), "=+-@＝＋－＠0123456789") == 0
}

// unguard undoes guard, and the ="007" with which other programs keep text as it is.
func unguard(cell string) string {
	if inner, ok := strings.CutPrefix(cell, `="`); ok && strings.Index(inner, `"`) == len(inner)-1 {
		return strings.TrimSuffix(inner, `"`)
	}
	if needsGuard(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}
