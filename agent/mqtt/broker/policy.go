package broker

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"lintel/agent/mqtt"
)

// clientPacketIDs is how many of the lowest packet ids are left to a client.
const clientPacketIDs = 1024

// policy lets signed-in clients subscribe, and talk to the daemon but never to
// each other. No list of forbidden topics would do: a relay obeys many.
type policy struct {
	mochi.HookBase
	server                           *mochi.Server
	publisher, subscriber, keyholder Credentials
	log                              *slog.Logger
}

func (*policy) ID() string { return "lintel" }

func (*policy) Provides(hook byte) bool {
	return slices.Contains([]byte{mochi.OnConnectAuthenticate, mochi.OnACLCheck, mochi.OnPublish, mochi.OnSessionEstablish}, hook)
}

func (p *policy) OnConnectAuthenticate(client *mochi.Client, pk packets.Packet) bool {
	user, password := pk.Connect.Username, pk.Connect.Password
	if p.publisher.admit(user, password) || p.subscriber.admit(user, password) || p.keyholder.admit(user, password) {
		return true
	}
	p.log.Warn("the embedded broker refused a client with a wrong user name or password", "from", client.Net.Remote)
	return false
}

// OnACLCheck refuses outright only what poses as an event or a status. A refusal
// ends an MQTT 3 session, and a client has to be able to talk to nobody.
func (p *policy) OnACLCheck(client *mochi.Client, topic string, write bool) bool {
	poses := strings.HasPrefix(topic, mqtt.Root) && strings.Count(topic, "/") == 2
	return !write || isPublisher(client) || !poses || p.listening(topic) != nil
}

// OnPublish hands a client's message to the daemon, if that has subscribed to
// it. It is acknowledged, but neither retained nor passed to anyone else.
func (p *policy) OnPublish(client *mochi.Client, pk packets.Packet) (packets.Packet, error) {
	if isPublisher(client) {
		return pk, nil
	}
	switch daemon := p.listening(pk.TopicName); {
	case daemon == nil:
	case mqtt.IsDoorTopic(pk.TopicName) && string(client.Properties.Username) != keyholderUser:
		p.log.Warn("a command to a door was dropped; its sender must sign in with what `lintel broker --doors` shows", "from", client.Net.Remote)
	default:
		// A doorbell may well ask for its news to be retained. A command must not.
		retained := pk.FixedHeader.Retain && strings.HasPrefix(pk.TopicName, mqtt.Root)
		_ = daemon.WritePacket(packets.Packet{ // fails only if the daemon has left
			FixedHeader: packets.FixedHeader{Type: packets.Publish, Retain: retained}, TopicName: pk.TopicName, Payload: pk.Payload,
		})
	}
	return pk, packets.CodeSuccessIgnore
}

// listening returns the daemon's session if it subscribes to topic.
func (p *policy) listening(topic string) *mochi.Client {
	for id := range p.server.Topics.Subscribers(topic).Subscriptions {
		if client, ok := p.server.Clients.Get(id); ok && isPublisher(client) {
			return client
		}
	}
	return nil
}

// OnSessionEstablish runs after sign-in, and before the client takes over any
// session of the same id.
func (p *policy) OnSessionEstablish(client *mochi.Client, _ packets.Packet) {
	// Each user has ids of their own, so no subscriber can displace the daemon.
	client.ID = string(client.Properties.Username) + "/" + client.ID
	if isPublisher(client) {
		return
	}
	// mochi publishes wills without asking OnACLCheck.
	client.Properties.Will = mochi.Will{}
	// An alias would hide a queued message's topic from demote.
	client.Properties.Props.TopicAliasMaximum = 0
	// mochi refuses a SUBSCRIBE whose packet id it has used for a message that
	// is still unanswered, and both sides would count from one.
	for range clientPacketIDs {
		_, _ = client.NextPacketID() // a new client has all of them free
	}
	if session, ok := p.server.Clients.Get(client.ID); ok {
		p.demote(session)
	}
}

// demote moves the live events that a returning subscriber has missed to the
// backlog topic, or drops them if it does not subscribe to that.
func (p *policy) demote(session *mochi.Client) {
	queue := session.State.Inflight
	missed := queue.GetAll(false)
	slices.SortFunc(missed, func(a, b packets.Packet) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.PacketID, b.PacketID))
	})
	for place, pk := range missed {
		if backlog, live := mqtt.BacklogFor(pk.TopicName); live {
			if _, wanted := p.server.Topics.Subscribers(backlog).Subscriptions[session.ID]; !wanted {
				queue.Delete(pk.PacketID)
				queue.IncreaseSendQuota()
				continue
			}
			pk.TopicName = backlog
		}
		// mochi resends in order of Created, which would shuffle each second's messages.
		pk.Created = int64(place)
		queue.Set(pk)
	}
}

func isPublisher(client *mochi.Client) bool {
	return string(client.Properties.Username) == publisherUser
}
