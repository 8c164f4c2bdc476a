package mqtt

import (
	"bufio"
	"bytes"
	"io"
	"testing"
	"testing/iotest"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/require"

	"lintel/secret"
	"lintel/testkit/mqtttest"
)

func TestALinkOutlivesAHugeRetainedMessage(t *testing.T) {
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	link, err := DialLink(t.Context(), Options{URL: secret.New(broker.URL()), Device: "hall"}, "fleet")
	require.NoError(t, err)
	defer link.Close()
	link.Publish("huge", make([]byte, 2*MaxFleetPayload), true)
	link.Subscribe("+")
	link.Publish("small", []byte("whole"), false)
	next := func() Message {
		select {
		case m := <-link.Messages():
			return m
		case <-time.After(mqtttest.Patience):
			return Message{}
		}
	}
	size := len(next().Payload)
	require.Greater(t, size, MaxFleetPayload)
	require.Less(t, size, MaxFleetPayload+2*maxPreamble)
	require.Equal(t, "whole", string(next().Payload))

	broker.Kill()
	<-link.Lost()
	link.Publish("small", nil, false)
}

func FuzzClip(f *testing.F) {
	f.Add([]byte("\x30\xff\xff\xff\xff\x7f"), uint8(3))
	f.Add(make([]byte, 300), uint8(200))
	f.Fuzz(func(t *testing.T, payload []byte, room uint8) {
		const topic = "topic"
		through := func(stream []byte) io.Reader {
			return &clipped{from: bufio.NewReader(iotest.HalfReader(bytes.NewReader(stream))), limit: 2 + uint64(len(topic)) + uint64(room)}
		}
		passed, _ := io.ReadAll(through(payload))
		require.LessOrEqual(t, len(passed), len(payload))

		var stream bytes.Buffer
		sent := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
		sent.TopicName, sent.Payload = topic, payload
		require.NoError(t, sent.Write(&stream))
		twice := through(bytes.Repeat(stream.Bytes(), 2))
		for range 2 {
			got, err := packets.ReadPacket(twice)
			require.NoError(t, err)
			require.Equal(t, string(payload[:min(len(payload), int(room))]), string(got.(*packets.PublishPacket).Payload))
		}
	})
}
