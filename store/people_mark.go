package store

import (
	"encoding/binary"
	"os"
	"path/filepath"

	"lintel/store/durable"
)

const peopleMarkFile = "people.mark"

// peopleMark is what the keys' folder remembers of the last change that was
// acknowledged. By it an older database, or a log that was cut short, is told from the real one.
type peopleMark struct {
	// tally is nil if the mark is absent or damaged.
	tally  *tally
	logEnd int64
}

func (p *People) markPath() string { return filepath.Join(p.dir, keysFolder, peopleMarkFile) }

func (p *People) readMark() (m peopleMark, err error) {
	stored, _ := os.ReadFile(p.markPath()) // one that cannot be read is damaged
	if body, ok := newSigner(p.logKey).open([]byte(peopleMarkFile), stored); ok {
		m.logEnd = int64(binary.BigEndian.Uint64(body))
		m.tally, err = decodeTally(body[8:])
	}
	return m, err
}

// writeMark cannot fail a change that both the database and the log hold.
// A mark that falls behind would hide that change's loss, so it goes.
func (p *People) writeMark() {
	body := append(number(uint64(p.log.end)), p.tally.Load().encode()...)
	if durable.Overwrite(p.markPath(), newSigner(p.logKey).sign([]byte(peopleMarkFile), body)) != nil {
		_ = os.Remove(p.markPath())
	}
}
