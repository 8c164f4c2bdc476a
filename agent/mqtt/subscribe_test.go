package mqtt_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/require"

	"lintel/agent/mqtt"
	"lintel/secret"
	"lintel/testkit/mqtttest"
)

const bell = "porch/bell"

func next(t *testing.T, messages <-chan mqtt.Message) mqtt.Message {
	t.Helper()
	select {
	case m := <-messages:
		return m
	case <-time.After(mqtttest.Patience):
		require.FailNow(t, "no message came")
		return mqtt.Message{}
	}
}

// ring publishes until the daemon has subscribed, and returns the first message that it gets.
func ring(t *testing.T, c mqtttest.Client, messages <-chan mqtt.Message) mqtt.Message {
	require.Eventually(t, func() bool {
		c.Publish(t, bell, "ring", false)
		return len(messages) > 0
	}, mqtttest.Patience, 20*time.Millisecond)
	return <-messages
}

func TestASubscriptionIsRenewedWithEachConnection(t *testing.T) {
	m := mqtttest.StartMosquitto(t, mqtttest.Config{})
	d := start(t, t.TempDir(), optionsFor(m))
	messages, _ := d.Subscribe("porch/+")
	ring(t, m.Client(), messages)
	for round := range 3 {
		m.Kill()
		d.awaitConnected(false)
		m.Start()
		d.awaitConnected(true)
		m.Client().Publish(t, bell, fmt.Sprint(round), false)
		for string(next(t, messages).Payload) != fmt.Sprint(round) {
			continue // a spare ring
		}
	}
}

func TestAListenerHearsNothingOld(t *testing.T) {
	m := mqtttest.StartMosquitto(t, mqtttest.Config{})
	dir := t.TempDir()
	d := start(t, dir, optionsFor(m))
	messages, _ := d.Subscribe(bell)
	ring(t, m.Client(), messages)
	d.stop()
	m.Client().Publish(t, bell, "while away", false)
	m.Client().Publish(t, bell, "retained", true)

	d = start(t, dir, optionsFor(m))
	heard := make(chan mqtt.Message, 100)
	run(t, func(ctx context.Context) error {
		d.Listen(ctx, bell, func(m mqtt.Message) { heard <- m })
		return nil
	})
	require.Equal(t, "ring", string(ring(t, m.Client(), heard).Payload))

	messages, _ = d.Subscribe("porch/#")
	old := next(t, messages)
	for !old.Retained {
		old = next(t, messages)
	}
	require.Equal(t, "retained", string(old.Payload))
}

func TestASubscriberThatNeverReadsHoldsNothingUp(t *testing.T) {
	for name, site := range bothBrokers() {
		t.Run(name, func(t *testing.T) {
			options, client := site(t)
			d := start(t, t.TempDir(), options)
			unread, _ := d.Subscribe(bell)
			ring(t, client, unread)
			flood := paho.NewClient(client.Options(t))
			require.NoError(t, mqtttest.Await(flood.Connect()))
			defer flood.Disconnect(1000)
			for range 300 {
				require.NoError(t, mqtttest.Await(flood.Publish(bell, 1, false, "ring")))
			}
			require.Eventually(t, func() bool { return len(unread) == cap(unread) }, mqtttest.Patience, time.Millisecond)

			relay := mqtttest.Subscribe(t, client, "relay")
			require.Eventually(t, func() bool { return d.Send(t.Context(), "relay", []byte("on")) == nil }, mqtttest.Patience, time.Millisecond)
			relay.WaitFor("relay", "on")
			require.Empty(t, d.health)
		})
	}
}

// mosquitto's access lists grant every subscription, so a stand-in refuses.
func TestARefusedSubscriptionIsAFault(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for packet, err := packets.ReadPacket(conn); err == nil; packet, err = packets.ReadPacket(conn) {
			id := packet.Details().MessageID
			switch packet.(type) {
			case *packets.ConnectPacket:
				_, _ = conn.Write([]byte{packets.Connack << 4, 2, 0, 0})
			case *packets.PublishPacket:
				_, _ = conn.Write([]byte{packets.Puback << 4, 2, byte(id >> 8), byte(id)})
			case *packets.SubscribePacket:
				_, _ = conn.Write([]byte{packets.Suback << 4, 3, byte(id >> 8), byte(id), 0x80})
			case *packets.UnsubscribePacket:
				_, _ = conn.Write([]byte{packets.Unsuback << 4, 2, byte(id >> 8), byte(id)})
			}
		}
	}()
	d := start(t, t.TempDir(), mqtt.Options{URL: secret.New("mqtt://" + listener.Addr().String())})
	_, cancel := d.Subscribe(bell)
	require.ErrorContains(t, d.nextHealth(), "refused the subscription to porch/bell")
	cancel()
	require.NoError(t, d.nextHealth())
}

func TestRetainedStateOutlivesABrokerThatForgets(t *testing.T) {
	m := mqtttest.StartMosquitto(t, mqtttest.Config{})
	d := start(t, t.TempDir(), optionsFor(m))
	d.Retain("state/kept", []byte("old"))
	d.Retain("state/gone", []byte("old"))
	d.awaitConnected(true)
	m.Kill()
	d.awaitConnected(false)
	d.Retain("state/kept", []byte("new"))
	d.Retain("state/gone", nil)
	m.Start()
	d.awaitConnected(true)

	sub := m.Subscribe("state/#")
	m.Client().Publish(t, "state/end", "end", false)
	sub.WaitFor("state/end", "end")
	require.Len(t, sub.Messages(), 2)
	require.True(t, sub.WaitFor("state/kept", "new").Retained)
}

func TestACommandGoesAtOnceOrNever(t *testing.T) {
	m := mqtttest.NewMosquitto(t, mqtttest.Config{})
	d := start(t, t.TempDir(), optionsFor(m))
	require.ErrorIs(t, d.Send(t.Context(), "relay", []byte("no broker")), mqtt.ErrNotConnected)
	m.Start()
	d.awaitConnected(true)
	require.ErrorContains(t, d.Send(t.Context(), "relay/#", nil), "not an MQTT topic")

	relay := m.Client()
	relay.ID = "relay"
	mqtttest.Subscribe(t, relay, "relay").Close()
	require.NoError(t, d.Send(t.Context(), "relay", []byte("relay away")))
	sub := mqtttest.Subscribe(t, relay, "relay")

	m.Freeze()
	require.ErrorContains(t, d.Send(t.Context(), "relay", []byte("broker stalled")), "nothing was sent")
	m.Thaw()
	require.NoError(t, d.Send(t.Context(), "relay", []byte("now")))
	sub.WaitFor("relay", "now")
	require.Len(t, sub.Messages(), 1)
}
