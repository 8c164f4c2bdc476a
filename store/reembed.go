package store

import (
	"errors"
	"fmt"

	"lintel/face"
)

// Reembed gives templates, which it finds by their id among the people named,
// the embeddings of another model: all of them or none. It returns those people
// as they now are, less any who were removed meanwhile.
func (p *People) Reembed(personIDs []string, model string, embeddings map[string]face.Embedding) (changed []Person, err error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	err = p.convert(func(tx *txn) error {
		changed = nil
		for _, id := range personIDs {
			person, err := p.decrypt(id, tx.get(peopleBucket, id), new([]byte))
			if errors.Is(err, ErrNotFound) {
				continue
			} else if err != nil {
				return err
			}
			for i, t := range person.Templates {
				if embedding, ok := embeddings[t.ID]; ok {
					person.Templates[i].Model, person.Templates[i].Embedding = model, embedding.Pack()
				}
			}
			if err := p.put(tx, &person, nil); err != nil {
				return err
			}
			changed = append(changed, person)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("save the new templates: %w", err)
	}
	return changed, nil
}
