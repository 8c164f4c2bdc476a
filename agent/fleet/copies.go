package fleet

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/cryptobyte"

	"lintel/agent/fleet/record"
	"lintel/agent/fleet/seal"
)

// sealing is room for what signing and encrypting add.
const sealing = 256

// signedCopy is a version of a record as some manager signed it. Doors keep
// these bytes, which they could not make, so that they can refill the broker.
type signedCopy struct {
	record.Version
	signed seal.Signed
	// digest is of the vector.
	digest seal.Digest
}

// seal encrypts for the site as it now stands, and signs.
func (s *site) seal(topic string, plain []byte) seal.Signed {
	return s.me.Sign(topic, s.ring.Seal(s.roster.Epoch, topic, plain))
}

// unseal takes only what a present manager made for that topic.
func (s *site) unseal(topic string, m seal.Signed, limit int) ([]byte, error) {
	signer := s.roster.Member(m.Signer())
	if len(m) > limit+sealing || !signer.Role.Manages() || !signer.Public.Verify(topic, m) {
		return nil, seal.ErrForged
	}
	return s.ring.Open(topic, m.Body())
}

func (s *site) sign(v record.Version) (signedCopy, error) {
	plain, err := v.Encode()
	if err == nil && len(plain) > MaxRecord {
		err = fmt.Errorf("it has more than %d bytes", MaxRecord)
	}
	if err != nil {
		return signedCopy{}, fmt.Errorf("record %.64q cannot be shared: %w", v.ID, err)
	}
	return signedCopy{v, s.seal(s.topics.at(recordKind, s.slot(v.ID)), plain), seal.Sum(v.Vector())}, nil
}

// verify checks a copy that came from the broker.
func (s *site) verify(at slot, m seal.Signed) (signedCopy, error) {
	plain, err := s.unseal(s.topics.at(recordKind, at), m, MaxRecord)
	if err != nil {
		return signedCopy{}, err
	}
	v, err := record.Decode(plain)
	if err != nil || s.slot(v.ID) != at || v.Erased && slices.Contains(s.Lasting, v.ID) {
		return signedCopy{}, errors.Join(seal.ErrForged, err)
	}
	return signedCopy{v, m, seal.Sum(v.Vector())}, nil
}

// held reads the copies that are kept of a record. One that is unreadable is left out, and so fetched again.
func (s *site) held(id string) (held []signedCopy, _ error) {
	kept, err := s.Local.Kept(id)
	_, copies := decodeKept(kept)
	topic := s.topics.at(recordKind, s.slot(id))
	for _, c := range copies {
		plain, openErr := s.ring.Open(topic, c.signed.Body())
		v, decodeErr := record.Decode(plain)
		if c.Version = v; openErr == nil && decodeErr == nil {
			held = append(held, c)
		}
	}
	return held, err
}

func (s *site) orphaned(c signedCopy) bool { return s.index.orphan(c.signed.Signer()) }

// adding returns the copies that count once c has come, which are those that no other follows.
func (s *site) adding(copies []signedCopy, c signedCopy) []signedCopy {
	if slices.ContainsFunc(copies, func(old signedCopy) bool {
		return old.Covers(c.Version) && (!s.orphaned(old) || !c.Covers(old.Version))
	}) {
		return copies
	}
	return append(slices.DeleteFunc(slices.Clone(copies), func(old signedCopy) bool { return c.Covers(old.Version) }), c)
}

func merged(id string, copies []signedCopy) record.Version {
	v := record.Version{ID: id}
	for _, c := range copies {
		v = v.Merge(c.Version)
	}
	return v
}

// note puts a record's copies in the index.
func (s *site) note(id string, at slot, erasure uint32, copies []signedCopy) {
	entries := make([]entry, len(copies))
	for i, c := range copies {
		// The roster's string is shared by all entries.
		signer := s.roster.Member(c.signed.Signer()).ID
		entries[i] = entry{slot: at, version: c.digest, bytes: seal.Sum(c.signed), id: id, signer: signer, erasure: erasure}
	}
	s.index.set(at, entries)
	s.erasures = max(s.erasures, erasure)
}

// encodeKept puts first what the index needs, so that a start decrypts nothing more.
func encodeKept(erasure uint32, copies []signedCopy) []byte {
	if len(copies) == 0 {
		return nil
	}
	var b cryptobyte.Builder
	b.AddUint32(erasure)
	for _, c := range copies {
		b.AddBytes(c.digest[:])
		b.AddUint24(uint32(len(c.signed)))
		b.AddBytes(c.signed)
	}
	return b.BytesOrPanic()
}

// decodeKept leaves the versions sealed.
func decodeKept(kept cryptobyte.String) (erasure uint32, copies []signedCopy) {
	kept.ReadUint32(&erasure)
	for c := (signedCopy{}); kept.CopyBytes(c.digest[:]) && kept.ReadUint24LengthPrefixed((*cryptobyte.String)(&c.signed)); {
		copies = append(copies, c)
	}
	return erasure, copies
}
