package homeassistant

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"

	"lintel/agent/mqtt"
)

const usualPrefix = "homeassistant"

// topics are one device's. They lie apart from lintel/, which so holds each event once.
type topics struct {
	id, config, base, state, lastPerson string
}

func topicsOf(prefix, device string) topics {
	prefix, id := cmp.Or(prefix, usualPrefix), "lintel_"+opaque(device)
	base := prefix + "/" + id + "/"
	return topics{id: id, config: prefix + "/device/" + id + "/config", base: base, state: base + "state", lastPerson: base + "last_person"}
}

func (t topics) events(key string) string { return t.base + key }

// CommandTopic is where a door takes commands.
func CommandTopic(device, door string) string { return mqtt.Root + device + "/door/" + door + "/set" }

// key identifies one kind of entity of a door or a camera.
func key(kind, owner string) string { return kind + "_" + opaque(owner) }

// opaque stands for a name in topics and ids, which allow few characters.
// Cleaning the name would leave nothing of some, and make others alike.
func opaque(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:6])
}
