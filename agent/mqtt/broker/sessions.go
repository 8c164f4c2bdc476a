package broker

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
	"golang.org/x/time/rate"

	"lintel/agent/mqtt"
)

const (
	// A subscribers' login counts its absent sessions too.
	maxSubscriberSessions, maxDeviceSessions = 64, 4
	// maxQueueBytes is how much of the devices' messages may wait for a subscriber.
	maxQueueBytes = 8 << 20
	// clientPacketIDs is how many of the lowest packet ids are left to a client.
	clientPacketIDs = 1024
)

var errRevoked = errors.New("the login has been taken away")

// lintelOf is nil for a subscriber.
func lintelOf(client *mochi.Client) *lintel { return client.Net.Conn.(*link).lintel.Load() }

func isPublisher(client *mochi.Client) bool {
	return string(client.Properties.Username) == publisherUser
}

// sessionID gives each user ids of their own, so that none can displace another.
func sessionID(client *mochi.Client) string {
	return string(client.Properties.Username) + "/" + client.ID
}

func (p *policy) OnConnectAuthenticate(client *mochi.Client, pk packets.Packet) bool {
	who, err := p.identify(pk.Connect)
	if err == nil && !isPublisher(client) {
		err = p.makeRoom(client, who)
	}
	if err != nil {
		p.warn("the embedded broker refused a client", client, "cause", err)
		return false
	}
	l := client.Net.Conn.(*link)
	if l.signedIn(); who != nil {
		who.outbox = &outbox{client: client, writers: &p.writers}
		l.lintel.Store(who)
	}
	return true
}

// identify gives nil for a subscriber.
func (p *policy) identify(c packets.ConnectParams) (*lintel, error) {
	switch {
	case p.publisher.admit(c.Username, c.Password):
		return &lintel{}, nil
	case p.subscriber.admit(c.Username, c.Password), p.keyholder.admit(c.Username, c.Password):
		return nil, nil
	}
	devices, err := p.readDevices()
	if err != nil {
		return nil, err
	}
	name, isDevice := strings.CutPrefix(string(c.Username), deviceUser)
	given := digest(c.Password)
	if !isDevice || name == p.Device || subtle.ConstantTimeCompare([]byte(given), []byte(devices[name])) != 1 {
		return nil, errors.New("a wrong user name or password")
	}
	if c.WillFlag && c.WillTopic != mqtt.StatusTopic(name) {
		return nil, errors.New("it has the login of " + name + ", and another name as `device` in its configuration")
	}
	return &lintel{device: name, digest: given, allowance: rate.NewLimiter(deviceBytesPerSecond, 4*maxDiscoveryBytes)}, nil
}

// makeRoom ends the session that has been absent longest, if the login has all that it may.
func (p *policy) makeRoom(client *mochi.Client, who *lintel) error {
	limit := maxSubscriberSessions
	if who != nil {
		limit = maxDeviceSessions
	}
	var others []*mochi.Client
	for id, other := range p.server.Clients.GetAll() {
		if id != sessionID(client) && slices.Equal(other.Properties.Username, client.Properties.Username) {
			others = append(others, other)
		}
	}
	if len(others) < limit {
		return nil
	}
	absent := slices.DeleteFunc(others, func(c *mochi.Client) bool { return !c.Closed() })
	if len(absent) == 0 {
		return errors.New("its login has too many connections")
	}
	p.end(slices.MinFunc(absent, func(a, b *mochi.Client) int { return cmp.Compare(a.StopTime(), b.StopTime()) }))
	return nil
}

func (p *policy) end(session *mochi.Client) {
	session.Stop(errTooSlow)
	session.ClearInflights()
	p.server.UnsubscribeClient(session)
	p.server.Clients.Delete(session.ID)
}

// endOverfull ends the sessions for which too much waits. mochi counts only messages.
func (p *policy) endOverfull() {
	for _, session := range p.server.Clients.GetAll() {
		waiting := 0
		for _, pk := range session.State.Inflight.GetAll(false) {
			waiting += len(pk.Payload)
		}
		if waiting > maxQueueBytes {
			p.end(session)
		}
	}
}

// endRevoked disconnects each device whose password no longer holds, or cannot be checked.
func (p *policy) endRevoked() {
	var devices digests
	for _, client := range p.server.Clients.GetAll() {
		if who := lintelOf(client); who != nil && who.device != "" {
			if devices == nil {
				devices, _ = p.readDevices() // its next sign-in logs the cause
			}
			if devices[who.device] != who.digest {
				client.Stop(errRevoked)
			}
		}
	}
}

// OnSessionEstablish runs after sign-in, and before the client takes over any
// session of the same id.
func (p *policy) OnSessionEstablish(client *mochi.Client, _ packets.Packet) {
	client.ID = sessionID(client)
	earlier, resumes := p.server.Clients.Get(client.ID)
	if resumes {
		// Its will could come after the new session's first word.
		atomic.StoreUint32(&earlier.Properties.Will.Flag, 0)
	}
	if isPublisher(client) {
		return
	}
	// mochi publishes wills without asking OnACLCheck.
	will := client.Properties.Will
	client.Properties.Will = mochi.Will{}
	if who := lintelOf(client); who != nil {
		client.Properties.Will = mochi.Will{Flag: will.Flag, TopicName: mqtt.StatusTopic(who.device), Payload: []byte(mqtt.Offline), Qos: 1, Retain: true}
		// A command must not wait for a door that is away.
		client.Properties.Clean, client.Properties.Props.SessionExpiryInterval = true, 0
		return
	}
	// An alias would hide a queued message's topic from demote.
	client.Properties.Props.TopicAliasMaximum = 0
	// mochi refuses a SUBSCRIBE whose packet id it has used for a message that
	// is still unanswered, and both sides would count from one.
	for range clientPacketIDs {
		_, _ = client.NextPacketID() // a new client has all of them free
	}
	if resumes {
		p.demote(earlier)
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
