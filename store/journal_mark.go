package store

import (
	"bytes"
	"crypto/rand"
	"os"
	"time"

	"lintel/store/durable"
)

const (
	markFile = "journal.mark"
	// markSize is a sector, which a power cut does not tear.
	markSize = 512
	// markEvery spares the card a second write for each event.
	markEvery = 15 * time.Minute
)

// mark is what the keys' folder remembers of the journal, so that an older or an
// empty one cannot take its place. It is overwritten where it lies, which needs
// no room on the disk.
type mark struct {
	// Head is the tag that the journal's head had.
	Head []byte `json:"head"`
	// Last is the number of the last event then.
	Last uint64 `json:"last"`
	// Running is set while events may exist that the journal does not hold.
	Running bool `json:"running"`
}

// readMark returns false if the mark is absent, cannot be read, or is not Lintel's own.
func readMark(path string, s signer) (m mark, ok bool) {
	stored, _ := os.ReadFile(path) // a bad sector here must not keep a door shut
	ok = s.openJSON([]byte(markFile), bytes.TrimRight(stored, " "), &m)
	return m, ok
}

func (m mark) encode(s signer) ([]byte, error) {
	stored, err := s.signJSON([]byte(markFile), m)
	return append(stored, bytes.Repeat([]byte{' '}, markSize-len(stored))...), err
}

func (m mark) write(path string, s signer) error {
	stored, err := m.encode(s)
	if err != nil {
		return err
	}
	return durable.Overwrite(path, stored)
}

// checkMark compares the journal with its mark, and keeps any difference for the
// next write to record. used says that the folder is not a new one.
func (j *Journal) checkMark(h head, used bool) {
	stored, ok := readMark(j.markPath, newSigner(j.key))
	stored.Running = stored.Running || j.mark.Running
	j.mark = stored
	switch {
	case h.Writes == 0 && durable.Exists(j.db.Load().aside):
		j.found("the journal was damaged, so a new one was begun; the old one is " + DamagedJournalFile)
	case !ok && h.Follows == nil && (h.Writes > 0 || !used):
		// There has never been a mark. If there is no room for one, the next write tries again.
		_ = j.setMark(mark{Head: h.tag, Last: h.last()})
	case !ok:
		j.found(keysFolder + "/" + markFile + " was missing or altered, so the journal may have been replaced")
	case bytes.Equal(j.mark.Head, h.tag) || bytes.Equal(j.mark.Head, h.Follows):
	case h.Writes == 0:
		j.found("the journal was deleted, or replaced by an empty one")
	default:
		j.found("the journal was replaced by an older copy")
	}
	if !ok && j.unsaved != nil {
		j.mark.Head = []byte(rand.Text()) // fits no journal until this finding is in one
	}
	for i := range j.unsaved {
		if j.mark.Last > h.last() {
			j.unsaved[i].From, j.unsaved[i].To = h.last()+1, j.mark.Last
		}
	}
}

func (j *Journal) setMark(m mark) error {
	err := m.write(j.markPath, newSigner(j.key))
	if err == nil {
		j.mark = m
	}
	return err
}

// markHead brings the mark up to date. A failure costs nothing but its freshness.
func (j *Journal) markHead() {
	if j.written.tag == nil || bytes.Equal(j.written.tag, j.mark.Head) {
		return
	}
	if j.setMark(mark{j.written.tag, max(j.mark.Last, j.written.last()), j.mark.Running}) == nil {
		j.marked = time.Now()
	}
}

// SetRunning records whether events may exist that have not been written, and
// returns what was recorded before. It works on a full disk.
func (j *Journal) SetRunning(running bool) (was bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	m := j.mark
	if was, m.Running = m.Running, running; was != running {
		err = j.setMark(m)
	}
	return was, err
}
