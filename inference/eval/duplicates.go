package eval

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

// mergeDuplicates gives one label to the photos of a person who has several
// folders. Each line of file, which may be empty for none, lists one person's.
func mergeDuplicates(photos []Photo, file string) error {
	if file == "" {
		return nil
	}
	lines, err := readLines(file)
	if err != nil {
		return err
	}
	folders := map[string]int{} // to one of their photos
	for i, p := range photos {
		folders[norm.NFC.String(p.Label)] = i
	}
	for _, l := range lines {
		names, err := l.cells()
		if err != nil || len(names) == 1 {
			return l.fail("expected the folders of one person with commas between them, as in `Bob, Robert`")
		}
		var labels []string
		for _, name := range names {
			i, ok := folders[norm.NFC.String(name)]
			if !ok {
				return l.fail("there are no pictures in a folder named %q; give names as the folders have them, with commas between", name)
			}
			labels = append(labels, photos[i].Label)
		}
		for i, p := range photos {
			if slices.Contains(labels, p.Label) {
				photos[i].Label = slices.Min(labels)
			}
		}
	}
	return nil
}
