package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lintel/secret"
)

// decoder fills a Config from YAML. It walks the document itself, because the
// library's errors name Go types, and quote values that may be secrets.
type decoder struct{ file string }

const quoteIt = "a value that starts with one of # & * ! @ % [ { must be in 'single quotes'"

func (d decoder) decode(text []byte, c *Config) error {
	documents := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil
		case errors.Is(err, io.EOF):
			return d.value(root, reflect.ValueOf(c).Elem(), "")
		case err != nil && strings.Contains(err.Error(), "unknown anchor"):
			return fmt.Errorf("%s: a value starts with *; %s", d.file, quoteIt)
		case err != nil:
			return fmt.Errorf("%s: %s (indent with spaces; %s)", d.file, strings.TrimPrefix(err.Error(), "yaml: "), quoteIt)
		case isEmpty(document.Content[0]):
		case root != nil:
			return d.fail(&document, "", "a second document starts here; remove the ---")
		default:
			root = document.Content[0]
		}
	}
}

func (d decoder) value(n *yaml.Node, into reflect.Value, path string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	isSecret := into.Type() == reflect.TypeFor[secret.Text]()
	text, isText := into.Addr().Interface().(encoding.TextUnmarshaler)
	isSection, isList := into.Kind() == reflect.Struct && !isSecret && !isText, into.Kind() == reflect.Slice
	switch {
	case isSection && (n.Kind == yaml.MappingNode || isEmpty(n)):
		return d.section(n, into, path)
	case isSection:
		return d.fail(n, path, "expected lines of `key: value`, with the keys %s", strings.Join(keys(into.Type()), ", "))
	case isList && (n.Kind == yaml.SequenceNode || isEmpty(n)):
		into.Set(reflect.MakeSlice(into.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			if err := d.value(item, into.Index(i), path); err != nil {
				return err
			}
		}
		return nil
	case isList:
		return d.fail(n, path, "expected a list, each item starting with `- `")
	case n.Kind != yaml.ScalarNode || isEmpty(n) || n.Style&yaml.TaggedStyle != 0:
		return d.fail(n, path, "expected one value; %s", quoteIt)
	case isSecret:
		into.Set(reflect.ValueOf(secret.New(n.Value)))
	case isText:
		if err := text.UnmarshalText([]byte(n.Value)); err != nil {
			return d.fail(n, path, "%v", err)
		}
	case into.Type() == reflect.TypeFor[Path]():
		into.SetString(d.resolve(n.Value))
	case into.Kind() == reflect.String:
		into.SetString(n.Value)
	default:
		// Quotes around a number, as templates leave them, change nothing.
		bare := yaml.Node{Kind: yaml.ScalarNode, Value: zeroPadded.ReplaceAllString(n.Value, "$1")}
		if bare.ShortTag() == "!!null" || bare.Decode(into.Addr().Interface()) != nil || into.CanInt() && bare.ShortTag() != "!!int" {
			return d.fail(n, path, "%q is not %s", n.Value, kindNames[into.Kind()])
		}
	}
	return nil
}

// zeroPadded is a number such as 012, which the library would read as octal.
var zeroPadded = regexp.MustCompile(`^0+(\d+)$`)

var kindNames = map[reflect.Kind]string{reflect.Int: "a whole number", reflect.Float32: "a number", reflect.Bool: "true or false"}

func (d decoder) section(n *yaml.Node, into reflect.Value, path string) error {
	valid := keys(into.Type())
	given := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		i := slices.Index(valid, key.Value)
		if i < 0 {
			// With no space after its colon, a line is all key, and may hold a password.
			name, _, _ := strings.Cut(key.Value, ":")
			return d.fail(key, path, "unknown key %q; %s", name, suggestKey(name, valid))
		}
		if first := given[key.Value]; first != nil {
			return d.fail(key, join(path, key.Value), "already set on line %d", first.Line)
		}
		given[key.Value] = key
		if section, ok := into.Addr().Interface().(interface{ note(key string) }); ok {
			section.note(key.Value)
		}
		if err := d.value(value, into.Field(i), join(path, key.Value)); err != nil {
			return err
		}
		choices := strings.Fields(into.Type().Field(i).Tag.Get("oneof"))
		if chosen := into.Field(i).String(); len(choices) > 0 && !slices.Contains(choices, chosen) {
			return d.fail(value, join(path, key.Value), "%q is not one of %s%s", chosen, strings.Join(choices, ", "), suggestValue(chosen, choices))
		}
	}
	if section, ok := into.Addr().Interface().(checker); ok {
		if key, err := section.check(); err != nil {
			if given[key] != nil {
				n = given[key]
			}
			return d.fail(n, join(path, key), "%v", err)
		}
	}
	return nil
}

func (d decoder) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.file), path)
}

func (d decoder) fail(n *yaml.Node, path, format string, args ...any) error {
	if path != "" {
		path += ": "
	}
	return fmt.Errorf("%s: line %d: %s%s", d.file, n.Line, path, fmt.Sprintf(format, args...))
}

func isEmpty(n *yaml.Node) bool { return n.ShortTag() == "!!null" && n.Value == "" }

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func keys(section reflect.Type) []string {
	var names []string
	for field := range section.Fields() {
		// Fields that are no keys come last, so that a key's index is its field's.
		if name := field.Tag.Get("yaml"); name != "" {
			names = append(names, name)
		}
	}
	return names
}
