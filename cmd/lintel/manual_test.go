package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lintel/agent/config"
)

var repository = os.DirFS("../..")

// page is a Markdown file, or any that is read as text.
type page struct{ file, text string }

const fenced = "(?s)```\\w*\n(.*?)```"

func read(t *testing.T, patterns ...string) (pages []page) {
	for _, pattern := range patterns {
		files, err := fs.Glob(repository, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, files, pattern)
		for _, file := range files {
			text, err := fs.ReadFile(repository, file)
			require.NoError(t, err)
			pages = append(pages, page{file, string(text)})
		}
	}
	return pages
}

func manual(t *testing.T) []page { return read(t, "README.md", "docs/*.md") }

// captures gives the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func (p page) prose() string { return regexp.MustCompile(fenced).ReplaceAllString(p.text, "") }

// code is the page's blocks and spans of code, each on lines of its own.
func (p page) code() string {
	return strings.Join(append(captures(fenced, p.text), captures("`([^`\n]+)`", p.prose())...), "\n")
}

// anchors are as GitHub makes them.
func (p page) anchors() (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range captures(`(?m)^#+ (.*)`, p.prose()) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading, "")), " ", "-"))
	}
	return anchors
}

func wordsOfCode(t *testing.T) (words []string) {
	for _, p := range manual(t) {
		words = append(words, captures(`([\w-]+)`, p.code())...)
	}
	return words
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	for _, p := range manual(t) {
		for _, link := range captures(`\]\(([^):]+)\)`, p.prose()) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.file
			if file != "" {
				target = path.Join(path.Dir(p.file), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s: %v", p.file, err)
			} else if anchor != "" {
				assert.Contains(t, read(t, target)[0].anchors(), anchor, "%s links to %s", p.file, link)
			}
		}
	}
}

func TestManualIsAllLinkedFromTheReadme(t *testing.T) {
	links := captures(`\]\((docs/[^)#]+)`, read(t, "README.md")[0].text)
	for _, p := range read(t, "docs/*.md") {
		assert.True(t, slices.Contains(links, p.file), p.file)
	}
}

func commandsBelow(c *cobra.Command) (all []*cobra.Command) {
	for _, child := range c.Commands() {
		if !child.Hidden {
			all = append(append(all, child), commandsBelow(child)...)
		}
	}
	return all
}

func TestManualAndHelpUseRealCommandsAndFlags(t *testing.T) {
	root := new(app).rootCommand()
	root.InitDefaultCompletionCmd()
	pages := manual(t)
	for _, c := range append(commandsBelow(root), root) {
		c.InitDefaultHelpFlag()
		pages = append(pages, page{"the help of " + c.CommandPath(), "```\n" + c.Example + "```\n" + c.Long})
	}
	for _, p := range pages {
		for _, line := range captures(`(?m)(?:^ *|\$ |\$\(|sudo |bin/)lintel ([a-z][^|#>)\\\n]*)`, p.code()) {
			c, rest, err := root.Find(strings.Fields(line))
			if !assert.NoError(t, err, "%s: lintel %s", p.file, line) {
				continue
			}
			if c.HasSubCommands() && len(rest) > 0 && c.Use == c.Name() {
				assert.NotRegexp(t, `^[a-z]`, rest[0], "%s: lintel %s", p.file, line)
			}
			for _, flag := range captures(`--([a-z-]+)`, line) {
				assert.NotNil(t, c.Flag(flag), "%s: lintel %s: no --%s", p.file, line, flag)
			}
		}
	}
}

func TestManualNamesEveryCommandAndFlag(t *testing.T) {
	words := wordsOfCode(t)
	for _, c := range commandsBelow(new(app).rootCommand()) {
		assert.True(t, slices.Contains(words, c.Name()), c.CommandPath())
		for _, flag := range captures(`(?m)^ +(?:-\w, )?(--[a-z-]+)`, c.Flags().FlagUsages()) {
			assert.True(t, slices.Contains(words, flag), "%s %s", c.CommandPath(), flag)
		}
	}
}

// keysOf lists a section's keys, and theirs, such as "mqtt" and "mqtt.url".
func keysOf(section reflect.Type, prefix string) (keys []string) {
	for section.Kind() == reflect.Slice || section.Kind() == reflect.Pointer {
		section = section.Elem()
	}
	if section.Kind() != reflect.Struct {
		return nil
	}
	for field := range section.Fields() {
		if name := field.Tag.Get("yaml"); name != "" {
			keys = append(append(keys, prefix+name), keysOf(field.Type, prefix+name+".")...)
		}
	}
	return keys
}

func TestManualNamesEveryKeyAndNoOther(t *testing.T) {
	keys, words := keysOf(reflect.TypeFor[config.Config](), ""), wordsOfCode(t)
	for _, key := range keys {
		assert.True(t, slices.Contains(words, key[strings.LastIndex(key, ".")+1:]), key)
	}
	notKeys := []string{".password", ".pem", ".pub", ".hall_software"} // files, and an entity
	for _, p := range manual(t) {
		for _, key := range captures("`([a-z_]+\\.[a-z_]+)[`:]", strings.ReplaceAll(p.prose(), "[]", "")) {
			if section, _, _ := strings.Cut(key, "."); slices.Contains(keys, section) && !slices.Contains(notKeys, path.Ext(key)) {
				assert.True(t, slices.Contains(keys, key), "%s: %s", p.file, key)
			}
		}
	}
}

func TestManualsConfigurationsLoad(t *testing.T) {
	keys, file := keysOf(reflect.TypeFor[config.Config](), ""), filepath.Join(t.TempDir(), "lintel.yaml")
	for _, p := range manual(t) {
		for _, example := range captures("(?s)```yaml\n(.*?) *```", p.text) {
			if first, _, _ := strings.Cut(strings.TrimSpace(example), ":"); !slices.Contains(keys, first) {
				continue // another program's
			}
			require.NoError(t, os.WriteFile(file, []byte(example), 0o600))
			if _, err := config.Load(file); err != nil {
				assert.ErrorContains(t, err, "no such file", "%s:\n%s", p.file, example) // one that the example names
			}
		}
	}
}

func TestManualUsesRealMakeTargets(t *testing.T) {
	var targets []string
	for _, p := range read(t, "Makefile", "make/*.mk") {
		targets = append(targets, captures(`(?m)^([a-z0-9-]+):`, p.text)...)
	}
	for _, p := range manual(t) {
		for _, target := range captures(`(?m)^ *make ([a-z0-9-]+)`, p.code()) {
			target, _, _ = strings.Cut(target, "-debian") // one for each system
			assert.True(t, slices.Contains(targets, target), "%s: make %s", p.file, target)
		}
	}
}
