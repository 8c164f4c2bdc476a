package store

import (
	"bytes"
	"math/big"
)

// The database notes which slots hold a destroyed key, one bit for each, so that an
// older keys' folder gives none back. It would open what is left in free pages and in the log.
const gravesBucket, gravesKey = "removals", "destroyed keys"

// graves is nil if nothing is noted, or the note cannot be read.
func (p *People) graves(t *txn) []byte {
	noted, _ := p.keys.Site.Open(nil, nil, t.get(gravesBucket, gravesKey), []byte(gravesKey))
	return noted
}

func (p *People) noteGraves(t *txn) error {
	if graves := p.keys.DestroyedSlots(); len(graves) > 0 && !bytes.Equal(graves, p.graves(t)) {
		return t.putSealed(gravesBucket, p.keys.Site, gravesKey, graves)
	}
	return nil
}

// destroyRevived destroys again the keys that have come back. If the disk will not
// take that, the next opening tries again: their records are gone in any case.
func (p *People) destroyRevived() {
	var revived []string
	err := p.view(func(t *txn) error {
		revived = nil
		for _, id := range p.keys.LiveAmong(new(big.Int).SetBytes(p.graves(t))) {
			if t.get(peopleBucket, id) == nil {
				revived = append(revived, id)
			}
		}
		return nil
	})
	if err != nil {
		return
	}
	if destroyed, _ := p.keys.Destroy(revived...); destroyed {
		p.report("%s/ was an older copy, which held keys that had been destroyed. They were destroyed again, and nothing was lost.", keysFolder)
	}
}
