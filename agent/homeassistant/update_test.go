package homeassistant

import (
	"encoding/json"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/mqtt"
	"lintel/agent/updates"
	"lintel/firmware/update"
)

func TestAnOfferIsGoodOnceAndBriefly(t *testing.T) {
	var o offer
	now := time.Now()
	require.False(t, o.spend(mqtt.Message{Payload: []byte(`{"action":"install","id":""}`)}, now), "none has been made")
	first := encode(o.current(now))
	require.Equal(t, first, encode(o.current(now.Add(offerLife/2))))
	for _, wrong := range []mqtt.Message{
		{Payload: []byte("install")}, {Payload: first, Retained: true}, {Payload: encode(command{installAction, "guess", now.Add(time.Second)})},
	} {
		require.False(t, o.spend(wrong, now), "%s", wrong.Payload)
	}
	require.False(t, o.spend(mqtt.Message{Payload: first}, now.Add(offerLife)))
	require.True(t, o.spend(mqtt.Message{Payload: first}, now))
	require.NotEqual(t, first, encode(o.current(now)))
	require.False(t, o.spend(mqtt.Message{Payload: first}, now))
}

// offering has a feed with a newer version.
type offering struct{ installs atomic.Int32 }

func (*offering) Feed() updates.Feed { return updates.Feed{Set: true, Offers: "v1.1.0"} }
func (o *offering) Install() error   { o.installs.Add(1); return nil }

func (o *offering) Status() updates.Status {
	return updates.Status{Running: update.Release{Version: "v1.0.0"}, Feed: o.Feed(), Busy: o.installs.Load() > 0}
}

func TestTheUpdateEntityInstallsFromTheFeed(t *testing.T) {
	s, feed := newSite(t), new(offering)
	s.updates = feed
	s.useEmbedded()
	s.start(time.Minute)
	entity := latest(s, s.topics.config, func(d discovery) bool { return d.Components["update"].PayloadInstall != "" }).Components["update"]
	s.until(func() bool {
		s.client.Publish(t, entity.CommandTopic, entity.PayloadInstall, false)
		return feed.installs.Load() > 0
	})
	var shown updateState
	latest(s, s.topics.state, func(now state) bool {
		return json.Unmarshal([]byte(now.States["update"]), &shown) == nil && shown.InProgress
	})
	require.Equal(t, updateState{Installed: "v1.0.0", Latest: "v1.1.0", InProgress: true}, shown)
	require.EqualValues(t, 1, feed.installs.Load())
}
