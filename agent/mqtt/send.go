package mqtt

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// sendTimeout is the longest that Send takes.
const sendTimeout = time.Second

// ErrNotConnected is why nothing can be sent at present.
var ErrNotConnected = errors.New("there is no connection to the MQTT broker")

// Send publishes a message at once or never. It returns nil when the broker has
// it, and gives up after a second, or sooner if ctx ends.
//
// The message goes at QoS 0, so that no broker keeps it for a subscriber that
// is away. A round trip before it keeps it out of a stalled broker's socket, and
// one after it stands in for the acknowledgement. If that fails the connection
// is reset, so that the network cannot deliver the message later.
func (p *Publisher) Send(ctx context.Context, topic string, payload []byte) error {
	c := p.session.Load()
	if c == nil {
		return ErrNotConnected
	}
	if err := ValidateTopic(topic); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	// A link too slow for the second round trip fails here, and is not reset.
	deadline, _ := ctx.Deadline()
	half, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	if c.ping(half, p.device) != nil || half.Err() != nil {
		return errors.New("the MQTT broker did not answer in time, so nothing was sent")
	}
	defer context.AfterFunc(ctx, func() { c.abort(errNoAnswer) })()
	err := c.wait(ctx, c.client.Publish(topic, 0, false, payload))
	if err == nil {
		err = c.ping(ctx, p.device)
	}
	if err != nil {
		c.abort(err)
		return fmt.Errorf("the MQTT broker did not confirm the message: %w", err)
	}
	return nil
}

// ping returns once the broker has dealt with all that was sent before. paho
// keeps MQTT's own ping to itself; ending a subscription that was never made is
// answered just as well.
func (c *connection) ping(ctx context.Context, device string) error {
	// paho blocks while its socket is full.
	answer := make(chan error, 1)
	go func() { answer <- c.wait(ctx, c.client.Unsubscribe(Topic(device, "ping"))) }()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return errNoAnswer
	}
}
