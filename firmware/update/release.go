package update

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Release is one build of Lintel.
type Release struct {
	Version string `json:"version"`
	// System is the distribution whose OpenCV it links, such as debian12.
	System string `json:"system"`
	Arch   string `json:"arch"`
}

// Running is this program, given its version.
func Running(version string) Release {
	description, _ := os.ReadFile("/etc/os-release") // Without it no bundle fits.
	return Release{version, systemOf(string(description)), runtime.GOARCH}
}

func systemOf(osRelease string) string {
	values := map[string]string{}
	for line := range strings.Lines(osRelease) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.Trim(value, `"'`)
	}
	return values["ID"] + values["VERSION_ID"]
}

// Replaces says why r may not take the place of running, if it may not.
func (r Release) Replaces(running Release) error {
	if err := r.Fits(running); err != nil {
		return err
	}
	if slices.Compare(rank(r.Version), rank(running.Version)) <= 0 {
		return fmt.Errorf("the bundle holds %s, which is no newer than the running %s", r.Version, running.Version)
	}
	return nil
}

// Fits says why r cannot run where running does, if it cannot.
func (r Release) Fits(running Release) error {
	if r.System != running.System || r.Arch != running.Arch {
		return fmt.Errorf("the bundle is for %s on %s; get the one for %s on %s", r.System, r.Arch, running.System, running.Arch)
	}
	return nil
}

// versionForm is what `git describe` makes of a tag such as v1.2.0 or v1.2.0-rc1.
var versionForm = regexp.MustCompile(`^v(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?:-(alpha|beta|rc)\.?(\d{0,9}))?(?:-(\d{1,9})-g[0-9a-f]{4,40})?(?:-dirty)?$`)

// rank orders versions. A build from before the first tag has none, and so is the oldest.
func rank(version string) (numbers []int) {
	parts := versionForm.FindStringSubmatch(version)
	if parts == nil {
		return nil
	}
	for _, part := range parts[1:] {
		n, _ := strconv.Atoi(part) // An absent part is 0.
		numbers = append(numbers, n)
	}
	const stage = 3
	numbers[stage] = slices.Index([]string{"alpha", "beta", "rc", ""}, parts[1+stage])
	return numbers
}
