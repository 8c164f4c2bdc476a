package access

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
)

// Facts are a permit or the policy as a site shares it. When two managers change
// one fact at once, a deletion wins, and then the value that sorts first. So each
// fact gives something, and the stricter of two values sorts first.
type Facts map[string][]byte

// KeepUnknown gives f back whatever of last this release cannot hold, such as a
// later one's facts and fields. understood is last, taken in here and told again.
func (f Facts) KeepUnknown(last, understood Facts) {
	for key, value := range last {
		now, here := f[key]
		if was, known := understood[key]; here == known && bytes.Equal(now, was) {
			f[key] = value
		}
	}
}

const rankSize = 4

// item is one of a list, which is a fact for each item.
type item struct {
	key  string
	body []byte
}

// setList puts a rank before each body. It keeps the ranks of last while they
// hold the order, so that an edit touches no fact that it need not.
func (f Facts) setList(last Facts, prefix string, items []item) {
	var before uint32
	for i, it := range items {
		rank := before + 1
		if old := last[prefix+it.key]; len(old) >= rankSize {
			if had := binary.BigEndian.Uint32(old); had > before || had == before && (i == 0 || items[i-1].key < it.key) {
				rank = had
			}
		}
		f[prefix+it.key], before = append(binary.BigEndian.AppendUint32(nil, rank), it.body...), rank
	}
}

func (f Facts) list(prefix string) (items []item) {
	for key, value := range f {
		if key, ok := strings.CutPrefix(key, prefix); ok && len(value) >= rankSize {
			items = append(items, item{key, value})
		}
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(bytes.Compare(a.body[:rankSize], b.body[:rankSize]), cmp.Compare(a.key, b.key))
	})
	for i := range items {
		items[i].body = items[i].body[rankSize:]
	}
	return items
}

func (f Facts) setWords(last Facts, prefix string, words []string) {
	items := make([]item, len(words))
	for i, word := range words {
		items[i].key = word
	}
	f.setList(last, prefix, items)
}

func (f Facts) words(prefix string) (words []string) {
	for _, it := range f.list(prefix) {
		words = append(words, it.key)
	}
	return words
}

func setRecords[T any](f, last Facts, prefix string, records []T, id func(T) string) {
	items := make([]item, len(records))
	for i, r := range records {
		items[i] = item{id(r), encode(r)}
	}
	f.setList(last, prefix, items)
}

// records leaves out any that cannot be read.
func records[T any](f Facts, prefix string) (all []T) {
	for _, it := range f.list(prefix) {
		var r T
		if json.Unmarshal(it.body, &r) == nil {
			all = append(all, r)
		}
	}
	return all
}

func encode(v any) []byte {
	text, _ := json.Marshal(v) // plain values, which have been stored as JSON before
	return text
}
