package broker

import (
	"log/slog"
	"slices"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"lintel/agent/mqtt"
)

// policy lets the daemon alone publish, and signed-in clients subscribe.
type policy struct {
	mochi.HookBase
	server                *mochi.Server
	publisher, subscriber Credentials
	log                   *slog.Logger
}

func (*policy) ID() string { return "lintel" }

func (*policy) Provides(hook byte) bool {
	return slices.Contains([]byte{mochi.OnConnectAuthenticate, mochi.OnACLCheck, mochi.OnSessionEstablish}, hook)
}

func (p *policy) OnConnectAuthenticate(client *mochi.Client, pk packets.Packet) bool {
	user, password := pk.Connect.Username, pk.Connect.Password
	if p.publisher.admit(user, password) || p.subscriber.admit(user, password) {
		return true
	}
	p.log.Warn("the embedded broker refused a client with a wrong user name or password", "from", client.Net.Remote)
	return false
}

func (*policy) OnACLCheck(client *mochi.Client, _ string, write bool) bool {
	return !write || isPublisher(client)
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
	if session, ok := p.server.Clients.Get(client.ID); ok {
		p.demote(session)
	}
}

// demote moves the live events that a returning subscriber has missed to the
// backlog topic, or drops them if it does not subscribe to that.
func (p *policy) demote(session *mochi.Client) {
	for _, pk := range session.State.Inflight.GetAll(false) {
		backlog, live := mqtt.BacklogFor(pk.TopicName)
		if !live {
			continue
		}
		if _, wanted := p.server.Topics.Subscribers(backlog).Subscriptions[session.ID]; wanted {
			pk.TopicName = backlog
			session.State.Inflight.Set(pk)
		} else if session.State.Inflight.Delete(pk.PacketID) {
			session.State.Inflight.IncreaseSendQuota()
		}
	}
}

func isPublisher(client *mochi.Client) bool {
	return string(client.Properties.Username) == publisherUser
}
