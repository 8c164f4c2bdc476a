package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/access"
	"lintel/agent/access/roster"
	"lintel/agent/api"
)

func (a *app) importCommand() *cobra.Command {
	var sheet api.Sheet
	c := a.simple("import FILE", "Add and change people from a CSV file, all of them or none", func(ctx context.Context, args []string) (err error) {
		if sheet.Content, err = readAtMost(args[0], roster.MaxSize); err != nil {
			return err
		}
		imported, err := ask(ctx, a, api.Import, sheet)
		if err != nil {
			return fmt.Errorf("%s: %w", plain(args[0]), err)
		}
		a.printImported(imported)
		return nil
	})
	c.ValidArgsFunction = nil
	c.Long = `Add and change people from a CSV file, as a spreadsheet saves it. Its columns are
name, groups, doors, cards, from, until and suspended, and those of a consent, which
an export shows. People are found by name. A column that is left out
changes nothing, and an empty cell clears its value, but never a consent.
If any row is bad, each is named and nothing changes. FILE may be - for standard input.`
	c.Example = `  lintel people import staff.csv --dry-run
  lintel people import staff.csv --dates dmy --column "Ausweis=cards" --column "Telefon=ignore"`
	c.Flags().BoolVar(&sheet.DryRun, "dry-run", false, "tell what would change, and change nothing")
	c.Flags().StringVar(&sheet.Dates, "dates", "", "the `order` in dates such as 01/02/2027: dmy, mdy or ymd (default: as the file's other dates show)")
	c.Flags().StringVar(&sheet.Encoding, "encoding", "", "the `code page` of a file that is not Unicode, such as windows-1252")
	c.Flags().StringArrayVar(&sheet.Columns, "column", nil, "what a column means, as `HEADING=COLUMN` or HEADING=ignore; repeat it for several")
	return c
}

func (a *app) printImported(i access.Imported) {
	var lines []string
	for n, row := range i.Rows {
		what := "change " + plain(row.Name) + ": "
		if row.New {
			what = "add " + plain(row.Name) + ", with: "
		}
		lines = append(lines, fmt.Sprintf("line %d: %s%s", row.Line, what, list(row.Changes)))
		i.Rows[n].Changes = orEmpty(row.Changes)
	}
	if more := i.Added + i.Changed - len(i.Rows); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	lines = append(lines, fmt.Sprintf("%d added, %d changed, %d unchanged; new groups: %s", i.Added, i.Changed, i.Unchanged, list(i.NewGroups)))
	if i.DryRun {
		lines = append(lines, "This was a dry run, and changed nothing.")
	}
	i.Rows, i.NewGroups = orEmpty(i.Rows), orEmpty(i.NewGroups)
	a.out.result(i, "%s", strings.Join(lines, "\n"))
}

func (a *app) exportCommand() *cobra.Command {
	c := a.simple("export [NAME]", "Print everyone as a CSV file, or all that is held on one person as a ZIP file", func(ctx context.Context, args []string) (err error) {
		var file []byte
		switch {
		case a.out.json:
			return usageError{errors.New("an export is a file; for JSON, use `lintel people list` and `lintel people show`")}
		case len(args) == 0:
			file, err = ask(ctx, a, api.Export, api.None{})
		case onTerminal(os.Stdout):
			return usageError{errors.New("one person's export is a ZIP file; send it to one, as with `> person.zip`")}
		default:
			file, err = askAbout(ctx, a, args[0], api.ExportPerson, theID)
		}
		if err == nil {
			_, err = os.Stdout.Write(file)
		}
		return err
	})
	c.Long = `Without a name, print everyone as a CSV file that imports again, with their cards' numbers.

With a name, print a ZIP file of all that is held on that person, for them to read:
their record, consent, access, pictures, events and changes.`
	c.Example = `  lintel people export > people.csv
  lintel people export "Ada Lovelace" > ada.zip`
	return c
}
