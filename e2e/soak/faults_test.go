//go:build soak

package soak

import (
	"context"
	"errors"
	"math/rand/v2"
	"syscall"
	"time"

	"lintel/testkit/netfault"
)

// outage is mostly brief, and one time in four outlasts the daemon's timeouts.
func outage(name string, begin, end func()) act {
	return act{name, func(ctx context.Context, dice *rand.Rand) error {
		lasts := between(dice, time.Second/2, 6*time.Second)
		if dice.IntN(4) == 0 {
			lasts += 12 * time.Second
		}
		begin()
		wait(ctx, lasts)
		end()
		return nil
	}}
}

func networkFaults(to string, network *netfault.Proxy) []act {
	fault := func(name string, state netfault.State) act {
		return outage(to+"'s network "+name, func() { network.Set(state) }, func() { network.Set(netfault.Sound) })
	}
	return []act{fault("cut", netfault.Cut), fault("stalled", netfault.Stalled), fault("black-holed", netfault.BlackHole)}
}

func (s *site) cameraFaults(c camera) []act {
	return append(networkFaults("camera", c.network),
		act{"camera restarted", func(context.Context, *rand.Rand) error {
			c.Stop()
			c.Start()
			return nil
		}},
		outage("camera frozen", func() { c.Stall(true) }, func() { c.Stall(false) }),
		act{"child killed", func(context.Context, *rand.Rand) error { return s.signalChild(c, syscall.SIGKILL) }},
		act{"child hung", func(context.Context, *rand.Rand) error { return s.signalChild(c, syscall.SIGSTOP) }},
	)
}

func (s *site) signalChild(c camera, signal syscall.Signal) error {
	child, ok := s.childOf(c)
	if !ok {
		return errors.New("the camera has no child at present")
	}
	return syscall.Kill(child.PID, signal)
}

func (s *site) brokerFaults() []act {
	// mosquitto acknowledges before it saves, and what it loses in that instant no
	// publisher can know of. So it drops off the network a moment before it dies.
	kill := func() {
		s.uplink.Set(netfault.BlackHole)
		time.Sleep(time.Second / 2)
		s.broker.Kill()
		s.uplink.Set(netfault.Cut)
		s.uplink.Set(netfault.Sound)
	}
	return append(networkFaults("broker", s.uplink),
		outage("broker killed", kill, s.broker.Start),
		outage("broker stopped", s.broker.Stop, s.broker.Start),
		outage("broker frozen", s.broker.Freeze, s.broker.Thaw),
	)
}

func (s *site) relayFault() act {
	return outage("relay deaf", func() { s.relay.Deafen(true) }, func() { s.relay.Deafen(false) })
}

func (s *site) reload() act {
	return act{"reload", func(context.Context, *rand.Rand) error { return s.daemon.Process.Signal(syscall.SIGHUP) }}
}
