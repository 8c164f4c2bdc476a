package broker

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
	"golang.org/x/time/rate"

	"lintel/agent/mqtt"
)

const (
	// A manager holds a filter for each of 256 shards, and for each of up to 1,000 invitations.
	maxLintelFilters, maxSubscriberFilters = 1536, 256
	maxTopicBytes, maxTopicLevels          = 1024, 16
	// These hold for what another device says to subscribers.
	maxEventBytes, maxDiscoveryBytes = 16 << 10, 256 << 10
	deviceBytesPerSecond             = 512 << 10
	maxRetainedInABranch             = 16
)

// policy lets the daemon say anything, and another device speak in its own name
// and to the fleet. Subscribers may talk to those, but never to each other. No
// list of forbidden topics would do: a relay obeys many.
type policy struct {
	mochi.HookBase
	Options
	server                           *mochi.Server
	publisher, subscriber, keyholder Credentials
	records                          records
	writers                          sync.WaitGroup
	warnings                         *rate.Limiter
	// unchecked is the bytes that devices have sent since the queues were last weighed.
	unchecked atomic.Int64
}

func (*policy) ID() string { return "lintel" }

func (*policy) Provides(hook byte) bool {
	return slices.Contains([]byte{mochi.OnConnectAuthenticate, mochi.OnSessionEstablish, mochi.OnACLCheck, mochi.OnPublish, mochi.OnSubscribe, mochi.OnSubscribed}, hook)
}

// warn keeps a client that tries for ever from filling the log.
func (p *policy) warn(text string, client *mochi.Client, details ...any) {
	if p.warnings.Allow() {
		p.Options.Log.Warn(text, append(details, "from", client.Net.Remote)...)
	}
}

// OnACLCheck is asked of each filter, each delivery, and each message that comes in.
func (p *policy) OnACLCheck(client *mochi.Client, topic string, write bool) bool {
	who := lintelOf(client)
	switch {
	case isPublisher(client):
		return true
	case who == nil && !write:
		return !isFleets(topic)
	case who == nil:
		// A refusal ends an MQTT 3 session, and a subscriber has to be able to talk to
		// nobody. So only what poses as an event or a status is refused outright.
		poses := strings.HasPrefix(topic, mqtt.Root) && strings.Count(topic, "/") == 2
		return !poses || slices.ContainsFunc(p.listening(topic), func(o *outbox) bool { return isPublisher(o.client) })
	case write:
		may := modest(topic) && (isFleets(topic) || p.branchOf(who.device, topic) != "")
		if !may {
			p.warn("a device published outside its own topics; it needs this one's home_assistant.prefix, and no relay over MQTT", client, "device", who.device)
		}
		return may
	}
	return p.mayHear(who.device, topic)
}

// mayHear gives a device its own commands, and all that is nobody's event or entity.
func (p *policy) mayHear(device, topic string) bool {
	if below, own := strings.CutPrefix(topic, mqtt.Root+device+"/"); own {
		return strings.Contains(below, "/")
	}
	return !strings.HasPrefix(topic, mqtt.Root) && !p.Discovery.Holds(topic)
}

func isFleets(topic string) bool { return strings.HasPrefix(topic, mqtt.FleetRoot) }

func modest(topic string) bool {
	return len(topic) <= maxTopicBytes && strings.Count(topic, "/") < maxTopicLevels
}

// branchOf returns the device's own branch in which topic lies, if any.
func (p *policy) branchOf(device, topic string) string {
	for _, branch := range append(p.Discovery.Branches(device), mqtt.Root+device+"/") {
		if strings.HasPrefix(topic, branch) {
			return branch
		}
	}
	return ""
}

// OnPublish leaves to mochi only what Lintels say to subscribers. The rest is acknowledged, and handled here.
func (p *policy) OnPublish(client *mochi.Client, pk packets.Packet) (packets.Packet, error) {
	m := message{pk.TopicName, pk.Payload, pk.FixedHeader.Retain}
	switch who := lintelOf(client); {
	case who == nil:
		p.handOver(client, m)
	case isFleets(m.topic):
		p.records.publish(m, p.listening)
	case isPublisher(client):
		return pk, nil
	case p.withinLimits(who, m):
		pk.Properties, pk.Expiry = packets.Properties{}, 0
		return pk, nil
	default:
		p.warn("the embedded broker dropped a message that was past its limits", client, "device", who.device)
	}
	return pk, packets.CodeSuccessIgnore
}

// handOver gives a subscriber's message to the Lintels that listen for it. It is
// neither retained nor passed to anyone else.
func (p *policy) handOver(client *mochi.Client, m message) {
	if isFleets(m.topic) {
		return
	}
	// A doorbell may well ask for its news to be retained. A command must not.
	m.retained = m.retained && strings.HasPrefix(m.topic, mqtt.Root)
	for _, listener := range p.listening(m.topic) {
		if mqtt.IsDoorTopic(m.topic) && string(client.Properties.Username) != keyholderUser {
			p.warn("a command to a door was dropped; its sender must sign in with what `lintel broker --doors` shows", client)
			return
		}
		listener.post(m)
	}
}

// listening returns the outboxes of the Lintels that subscribe to topic, and may read it.
func (p *policy) listening(topic string) (all []*outbox) {
	for id := range p.server.Topics.Subscribers(topic).Subscriptions {
		if client, ok := p.server.Clients.Get(id); ok && lintelOf(client) != nil && p.OnACLCheck(client, topic, false) {
			all = append(all, lintelOf(client).outbox)
		}
	}
	return all
}

// withinLimits bounds the memory that a device can take up. One that is too fast is made to wait.
func (p *policy) withinLimits(who *lintel, m message) bool {
	branch, limit := p.branchOf(who.device, m.topic), maxDiscoveryBytes
	if strings.HasPrefix(m.topic, mqtt.Root) {
		limit = maxEventBytes
	}
	if branch == "" || m.size() > limit {
		return false
	}
	time.Sleep(who.allowance.ReserveN(time.Now(), m.size()).Delay())
	if p.unchecked.Add(int64(m.size())) > maxQueueBytes/4 {
		p.unchecked.Store(0)
		p.endOverfull()
	}
	if !m.retained || len(m.payload) == 0 {
		return true
	}
	// What it can hear, it could have mochi copy at each subscription.
	_, replaces := p.server.Topics.Retained.Get(m.topic)
	return !p.mayHear(who.device, m.topic) && (replaces || len(p.server.Topics.Messages(branch+"#")) < maxRetainedInABranch)
}

// OnSubscribe has mochi refuse the filters that are past the limits, by emptying them.
func (p *policy) OnSubscribe(client *mochi.Client, pk packets.Packet) packets.Packet {
	maxFilters := maxSubscriberFilters
	if lintelOf(client) != nil {
		maxFilters = maxLintelFilters
	}
	for i, s := range pk.Filters {
		_, renews := client.State.Subscriptions.Get(s.Filter)
		if !modest(s.Filter) || !renews && client.State.Subscriptions.Len()+i >= maxFilters {
			pk.Filters[i].Filter = ""
		}
	}
	return pk
}

func (p *policy) OnSubscribed(client *mochi.Client, pk packets.Packet, answers []byte) {
	for i, s := range pk.Filters {
		if who := lintelOf(client); who != nil && answers[i] <= packets.CodeGrantedQos2.Code {
			p.records.replay(s.Filter, who.outbox)
		}
	}
}
