package replica

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"lintel/agent/access"
	"lintel/store"
)

const (
	nameFact    = "name"
	createdFact = "created"
	// A template's fact is its crop's digest and then itself. It never changes: each
	// device may embed the crop anew, and keeps that to itself.
	templatePrefix = "template/"
	// Up to mostShared templates, a new one's crop is put on the broker. Beyond that they go on request.
	mostShared = 1000
)

func (r *Replica) personFacts(id string, last access.Facts) (access.Facts, error) {
	h, err := r.disk.Holding(id)
	if err != nil {
		return nil, err
	}
	facts, added := namingFacts(h.Person), 0
	for _, t := range h.Templates {
		key := templatePrefix + t.ID
		if facts[key] = last[key]; facts[key] != nil {
			continue
		}
		var sum digest
		if crop, err := r.people.Crop(id, t.ID); err == nil {
			sum = sha256.Sum256(appendCrop(nil, crop))
		} else if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
			return nil, err
		}
		facts[key], added = append(sum[:], store.EncodeTemplate(t)...), added+1
	}
	if err := facts.AddPermit(h.Permit, last); err != nil {
		return nil, err
	}
	removed := false
	if len(last) > 0 && !maps.EqualFunc(facts, last, bytes.Equal) {
		shared := personOf(id, last, store.Holding{})
		understood := namingFacts(shared.Person)
		for _, t := range shared.Templates {
			key := templatePrefix + t.ID
			understood[key], removed = last[key], removed || facts[key] == nil
		}
		understood.SetPermit(last.Permit(), last)
		facts.KeepUnknown(last, understood)
	}
	if removed || added > 0 && r.gallery.Replica().Templates() <= mostShared {
		r.Node.Share(id)
	}
	return facts, nil
}

func namingFacts(p store.Person) access.Facts {
	return access.Facts{nameFact: []byte(p.Name), createdFact: p.Created.UTC().AppendFormat(nil, time.RFC3339Nano)}
}

func templateOf(key string, value []byte) (t store.Template, crop digest, ok bool) {
	if !strings.HasPrefix(key, templatePrefix) || len(value) < len(crop) {
		return t, crop, false
	}
	t, err := store.DecodeTemplate(value[len(crop):])
	return t, digest(value), err == nil && key == templatePrefix+t.ID
}

// personOf makes a person of their facts. The templates that old has stay as they are.
func personOf(id string, facts access.Facts, old store.Holding) store.Holding {
	created, _ := time.Parse(time.RFC3339Nano, string(facts[createdFact]))
	h := store.Holding{Person: store.Person{ID: id, Name: string(facts[nameFact]), Created: created}}
	lacked, lacking := lackingOf(old), lacking{}
	for key, value := range facts {
		t, crop, ok := templateOf(key, value)
		if !ok {
			continue
		}
		at := slices.IndexFunc(old.Templates, func(had store.Template) bool { return had.ID == t.ID })
		if at >= 0 {
			t = old.Templates[at]
		}
		if h.Templates = append(h.Templates, t); crop != (digest{}) && (at < 0 || lacked[t.ID] != nil) {
			lacking[t.ID] = bytes.Clone(crop[:])
		}
	}
	slices.SortFunc(h.Templates, func(a, b store.Template) int { return cmp.Or(a.Added.Compare(b.Added), cmp.Compare(a.ID, b.ID)) })
	h.Lacking = lacking.encode()
	return h
}

// digest is a crop's SHA-256, or zeros where none was kept. A manager has signed
// it, so the crop itself may come from any device.
type digest [sha256.Size]byte

// lacking has, by template id, the digest of each crop that is not here.
type lacking map[string][]byte

func lackingOf(h store.Holding) (l lacking) {
	if h.Lacking != nil {
		_ = json.Unmarshal(h.Lacking, &l) // encode wrote it
	}
	return l
}

func (l lacking) encode() []byte {
	if len(l) == 0 {
		return nil
	}
	text, _ := json.Marshal(l) // plain values
	return text
}
