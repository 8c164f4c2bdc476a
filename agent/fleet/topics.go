package fleet

import (
	"encoding/hex"
	"fmt"

	"lintel/agent/fleet/seal"
)

// The kinds of topic below a site's root.
const (
	rosterKind     = "roster"
	recordKind     = "record"
	newsKind       = "new"
	sumKind        = "sum"
	attachmentKind = "attachment"
	keysKind       = "keys"
	letterKind     = "to"
	echoKind       = "echo"
)

// slot stands for a record's id in topics. Its first byte is its shard.
type slot seal.Digest

// topics is a site's root.
type topics string

func (t topics) of(kind, rest string) string { return string(t) + kind + "/" + rest }

func (t topics) roster() string                { return string(t) + rosterKind }
func (t topics) at(kind string, s slot) string { return t.of(kind, fmt.Sprintf("%x/%x", s[:1], s[1:])) }
func (t topics) shard(shard byte) string       { return t.of(recordKind, fmt.Sprintf("%02x/+", shard)) }
func (t topics) sum(shard byte) string         { return t.of(sumKind, fmt.Sprintf("%02x", shard)) }

// parseSlot reads the end of a topic from at.
func parseSlot(text string) (s slot, ok bool) {
	ok = len(text) > 2 && text[2] == '/' && parseHex(s[:1], text[:2]) && parseHex(s[1:], text[3:])
	return s, ok
}

// parseHex takes only lower case, so that no two topics mean the same.
func parseHex(to []byte, text string) bool {
	b, err := hex.DecodeString(text)
	copy(to, b)
	return err == nil && hex.EncodeToString(to) == text
}
