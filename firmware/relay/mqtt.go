package relay

import (
	"context"
	"errors"
	"fmt"
)

// Broker is the MQTT connection that a relay shares.
type Broker interface {
	// Send publishes at once or never: at QoS 0, not retained, and from no queue.
	Send(ctx context.Context, topic string, payload []byte) error
	// Listen passes on the messages that match filter and are not retained, until ctx ends.
	Listen(ctx context.Context, filter string, heard func(payload []byte))
}

type overMQTT struct {
	settings Settings
	broker   Broker
	replies  chan []byte
}

func (m *overMQTT) String() string { return "the relay " + m.settings.Topic }

func (m *overMQTT) listen(ctx context.Context) {
	m.broker.Listen(ctx, dialects[m.settings.Kind](m.settings, ping).replies, func(reply []byte) {
		select {
		case m.replies <- reply:
		default:
		}
	})
}

// deliver unlocks only a relay that has just answered. A broker takes a while to
// miss a client, and would meanwhile keep the command in that client's socket.
func (m *overMQTT) deliver(ctx context.Context, c command) error {
	if c > lock {
		if err := m.deliver(ctx, ping); err != nil {
			return err
		}
	}
	for len(m.replies) > 0 {
		<-m.replies
	}
	x := dialects[m.settings.Kind](m.settings, c)
	if err := m.broker.Send(ctx, x.topic, []byte(x.payload)); err != nil {
		return err
	}
	for {
		select {
		case reply := <-m.replies:
			if err := x.confirm(reply); !errors.Is(err, errUnrelated) {
				return err
			}
		case <-ctx.Done():
			return fmt.Errorf("%w, and that it reports on %s", errSilent, x.replies)
		}
	}
}
