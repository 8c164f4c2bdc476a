package store

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
)

// maxFindings bounds a report.
const maxFindings = 100

// ErrSeal means that some text is not a seal.
var ErrSeal = errors.New("that is not a seal; give the whole of one that `lintel events verify` printed")

// Problem is the kind of a finding.
type Problem string

// The problems.
const (
	// Altered records were changed, forged or moved.
	Altered Problem = "altered"
	// Inserted records are Lintel's own, but of another copy of the journal.
	Inserted Problem = "inserted"
	Missing  Problem = "missing"
	// Replaced is about the file as a whole.
	Replaced   Problem = "replaced"
	Unreadable Problem = "unreadable"
)

// Finding is one thing that is wrong with the journal.
type Finding struct {
	Problem Problem `json:"problem"`
	// Of is "events" or "changes".
	Of string `json:"of"`
	// From and To are the first and last numbers that it may concern, if known.
	From    uint64 `json:"from,omitempty"`
	To      uint64 `json:"to,omitempty"`
	Message string `json:"message"`
	// Found is set if it came to light before this check.
	Found time.Time `json:"found,omitzero"`
}

// Report is the outcome of a check.
type Report struct {
	Intact bool `json:"intact"`
	// Events and Changes count the records that are as they were written.
	Events   uint64    `json:"events"`
	Changes  uint64    `json:"changes"`
	Findings []Finding `json:"findings,omitempty"`
	// Omitted counts the findings beyond those.
	Omitted int `json:"omitted,omitempty"`
	// Seal stands for all that the journal has held up to now.
	Seal string `json:"seal"`
}

func (r *Report) add(f Finding) {
	if len(r.Findings) < maxFindings {
		r.Findings = append(r.Findings, f)
	} else {
		r.Omitted++
	}
}

func (c chainID) subject() string {
	if c == changesChain {
		return "changes"
	}
	return "events"
}

func finding(problem Problem, c chainID, from, to uint64, message string) Finding {
	return Finding{Problem: problem, Of: c.subject(), From: from, To: to, Message: message}
}

func missing(c chainID, after, last uint64) Finding {
	return finding(Missing, c, min(after+1, last), last, "records were removed")
}

// Verify checks every record against its chain, and the file against its mark.
// Given the seal of an earlier report, it checks too that the journal has only
// grown since. see is shown the data of each sound event.
func (j *Journal) Verify(ctx context.Context, seal string, see func(Record)) (r Report, err error) {
	sealed, err := parseSeal(seal)
	if err != nil {
		return r, err
	}
	j.mu.Lock()
	unsaved, least := j.unsaved, j.writes.Load()
	j.mu.Unlock()
	if j.db.Load().displaced() {
		r.add(finding(Replaced, mainChain, 0, 0, journalFile+" has been deleted, replaced or set aside since Lintel last wrote to it"))
	}
	var notes []Finding
	// One transaction sees one state, whatever is written and pruned meanwhile.
	err = j.db.Load().view(func(tx *bolt.Tx) error {
		h, err := j.readHead(tx, least)
		if err != nil {
			return err
		}
		notes, r.Seal = h.Notes, h.seal()
		for id := range chainCount {
			w := walk{id: id, chain: h.Chains[id], sealed: sealed[id], signer: newSigner(j.key), pages: j.db.Load().sweep(tx), report: &r, see: see}
			if err := w.run(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, ErrDamaged) {
		r.add(finding(Unreadable, mainChain, 0, 0, err.Error()))
		err = nil
	}
	r.Findings = slices.Compact(slices.Concat(notes, unsaved, r.Findings))
	r.Intact = len(r.Findings) == 0 && err == nil
	return r, err
}

// Accept drops from later reports those of the findings that the head keeps. One
// that the records still show stays.
func (j *Journal) Accept(findings []Finding) error {
	return j.change(true, func(w *change) error {
		w.Notes = slices.DeleteFunc(w.Notes, func(note Finding) bool {
			return slices.ContainsFunc(findings, func(f Finding) bool { return f.Found.Equal(note.Found) && f.String() == note.String() })
		})
		return nil
	})
}

// walk checks one chain.
type walk struct {
	chain
	signer
	id     chainID
	sealed link
	pages  sweep
	report *Report
	see    func(Record)

	sound    link   // the last sound record
	passed   uint64 // the last number met, sound or not
	seenSeal bool
}

func (w *walk) run(ctx context.Context, tx *bolt.Tx) error {
	w.sound, w.passed = w.Pruned, w.Pruned.Seq
	w.seenSeal = w.sealed.Seq == 0 || w.sealed.equal(w.Pruned)
	if bucket := w.id.bucket(tx); bucket != nil {
		cursor := bucket.Cursor()
		for key, stored := cursor.First(); key != nil; key, stored = cursor.Next() {
			if err := ctx.Err(); err != nil {
				return err
			}
			w.pages.count(stored)
			w.check(key, stored)
		}
	}
	w.follow(w.Tip, "the newest records were cut off")
	switch {
	case w.seenSeal:
	case w.sealed.Seq < w.Pruned.Seq:
		w.report.add(finding(Missing, w.id, w.sealed.Seq, w.sealed.Seq, "the seal cannot be checked, as its record has been pruned; use a newer one"))
	default:
		w.report.add(finding(Replaced, w.id, w.sealed.Seq, w.sealed.Seq, "the journal does not hold what it held when the seal was made"))
	}
	return nil
}

func (w *walk) check(key, stored []byte) {
	seq := seqOf(key)
	previous, data, ok := w.openRecord(w.id, key, stored)
	switch {
	case !ok:
		w.report.add(finding(Altered, w.id, seq, seq, "the record was altered, forged or moved"))
		w.passed = max(w.passed, min(seq, w.Tip.Seq))
	case seq <= w.sound.Seq || seq > w.Tip.Seq:
		w.report.add(finding(Inserted, w.id, seq, seq, "the record does not belong here"))
	default:
		if w.passed == w.Pruned.Seq {
			w.follow(previous, "the oldest records were removed, and not by Lintel")
		} else {
			w.follow(previous, "records were removed")
		}
		w.sound, w.passed = link{seq, stored[:tagSize]}, seq
		w.seenSeal = w.seenSeal || seq == w.sealed.Seq && w.sealed.equal(w.sound)
		if w.id == changesChain {
			w.report.Changes++
		} else {
			w.report.Events++
			w.see(Record{seq, data, w.id == minorChain})
		}
	}
}

// follow checks that a link leads to the last sound record, or to an altered one,
// which has been reported.
func (w *walk) follow(l link, ifMissing string) {
	switch {
	case l.Seq > w.passed:
		w.report.add(finding(Missing, w.id, w.passed+1, l.Seq, ifMissing))
	case l.Seq < w.sound.Seq || l.Seq == w.sound.Seq && l.Seq != 0 && !bytes.Equal(l.Tag, w.sound.Tag):
		w.report.add(finding(Inserted, w.id, w.sound.Seq, w.sound.Seq, "the record is from another copy of the journal"))
	}
}

func (h *head) seal() string {
	var tips []byte
	for _, c := range h.Chains {
		tips = append(tips, c.Tip.encode()...)
	}
	return base64.RawURLEncoding.EncodeToString(tips)
}

func parseSeal(seal string) (tips [chainCount]link, _ error) {
	if seal == "" {
		return tips, nil
	}
	encoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(seal))
	if err != nil || len(encoded) != len(tips)*linkSize {
		return tips, ErrSeal
	}
	for i := range tips {
		tips[i] = decodeLink(encoded[i*linkSize:])
	}
	return tips, nil
}

// String gives the place and the message.
func (f Finding) String() string {
	text := f.Message
	if f.From < f.To {
		text = fmt.Sprintf("%s %d to %d: %s", f.Of, f.From, f.To, text)
	} else if f.To != 0 {
		text = fmt.Sprintf("%s %d: %s", strings.TrimSuffix(f.Of, "s"), f.To, text)
	}
	return text
}
