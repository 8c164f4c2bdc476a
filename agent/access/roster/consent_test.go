package roster

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/gallery"
)

func TestAConsentIsExportedAndImportsAgain(t *testing.T) {
	for _, c := range []access.Consent{
		{Date: "2027-01-02", How: "written", Until: "2027-12-31 17:00", Text: "12345678e9", Guardian: "=Anne"},
		{Withdrawn: true, Date: "2027-01-02"},
		{Withdrawn: true},
	} {
		rows, err := Read(File{Content: Write(slices.Values([]access.Standing{{Person: gallery.Person{Name: "Ada"}, Consents: []access.Consent{{}, c}}}))})
		require.NoError(t, err)
		require.NoError(t, rows[0].Problem)
		want := access.ConsentEdit{Copied: true, Withdrawn: c.Withdrawn, Date: string(c.Date), How: c.How, Until: string(c.Until), Text: c.Text, Guardian: c.Guardian}
		require.Equal(t, &want, rows[0].Edit.Consent)
	}
}

func TestAConsentAsPeopleFillItIn(t *testing.T) {
	read := func(cells string) access.Row {
		rows, err := Read(file("Name;Consent date;Consent method;Consent expires;Withdrawn;Guardian\nAda;" + cells + "\n"))
		require.NoError(t, err)
		return rows[0]
	}
	for cells, want := range map[string]*access.ConsentEdit{
		";;;no;Anne":                      nil,
		"01/02/2027;written;13/02/2028;;": {Copied: true, Date: "2027-02-01", How: "written", Until: "2028-02-13"},
		"1.2.2027;;1.2.2028;3.2.2027;":    {Copied: true, Withdrawn: true, Date: "2027-02-03"},
		"1.2.2027;;;x;":                   {Copied: true, Withdrawn: true},
	} {
		require.NoError(t, read(cells).Problem, cells)
		require.Equal(t, want, read(cells).Edit.Consent, cells)
	}
	for cells, want := range map[string]string{
		";written;;;": "has no date", "yes;written;;;": "not a date", "4.2.2027;written;;3.2.2027;": "later than its withdrawal", ";;;maybe;": "not a date",
	} {
		require.ErrorContains(t, read(cells).Problem, want)
	}
}
