package osdp_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"lintel/firmware/osdp"
	"lintel/firmware/wiegand"
	"lintel/secret"
	"lintel/testkit/osdptest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	address  = 5
	otherKey = "e41907c25bd86a3f10fe72a9c8d34b65"

	// A manual's vector, 1 D41B81 0, and how it reaches the panel.
	card     wiegand.Card = 0xD41B81
	cardBits              = "ea0dc080"
	cardNews              = "card Wiegand 26 " + cardBits
	// The reader answers the first poll of each session with its status.
	ready = "status 0000"
)

// site is a reader on a bus, where libosdp plays the panel.
type site struct {
	*testing.T
	*osdptest.Bus
	settings osdp.Settings
	file     string
	reader   *osdp.Reader
	stop     func()
	log      bytes.Buffer

	mu     sync.Mutex
	faults []string // each change, with "" for none
}

func newSite(t *testing.T, settings osdp.Settings) *site {
	t.Parallel()
	s := &site{T: t, Bus: osdptest.NewBus(t), settings: settings, file: filepath.Join(t.TempDir(), "osdp", "front.json")}
	s.settings.Port, s.settings.Address = s.Port, address
	s.start()
	return s
}

func newSecureSite(t *testing.T) (*site, *osdptest.Panel) {
	s := newSite(t, osdp.Settings{Key: secret.New(osdptest.Key)})
	panel := s.StartPanel(address, osdptest.Key)
	panel.Await(ready)
	return s, panel
}

func (s *site) start() {
	reader := osdp.New(s.settings, osdp.Options{Name: "front", File: s.file, Report: s.report, Log: slog.New(slog.NewTextHandler(&s.log, nil))})
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { reader.Run(ctx) })
	s.reader, s.stop = reader, func() { cancel(); running.Wait() }
	s.Cleanup(s.stop)
}

func (s *site) restart() {
	s.stop()
	s.start()
}

func (s *site) report(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var fault string
	if err != nil {
		fault = err.Error()
	}
	s.faults = slices.Compact(append(s.faults, fault))
}

// awaitFault waits for a fault that has the words, or for none.
func (s *site) awaitFault(words string) {
	s.Helper()
	require.EventuallyWithT(s, func(c *assert.CollectT) {
		s.mu.Lock()
		defer s.mu.Unlock()
		require.NotEmpty(c, s.faults)
		fault := s.faults[len(s.faults)-1]
		require.Contains(c, fault, words)
		require.Equal(c, words == "", fault == "", fault)
	}, time.Minute, 10*time.Millisecond)
}

// present offers the card, and gives the panel its orders once it has it.
func (s *site) present(panel *osdptest.Panel, orders ...string) osdp.Verdict {
	s.Helper()
	verdict := make(chan osdp.Verdict, 1)
	go func() {
		v, err := s.reader.Send(s.Context(), card)
		assert.NoError(s, err)
		verdict <- v
	}()
	panel.Await(cardNews)
	for _, order := range orders {
		panel.Order(order)
	}
	return <-verdict
}

func (s *site) requireUnseen(secrets ...string) {
	s.stop()
	for _, text := range secrets {
		raw, err := hex.DecodeString(text)
		require.NoError(s, err)
		require.False(s, bytes.Contains(s.Traffic(), raw), "%s crossed the bus in the clear", text)
		require.NotContains(s, s.log.String()+strings.Join(s.faults, ""), text)
	}
}

func cards(panel *osdptest.Panel) int { return strings.Count(strings.Join(panel.Told(), "\n"), "card") }

func TestThePanelGetsTheCardAndGivesItsVerdict(t *testing.T) {
	s, panel := newSecureSite(t)
	require.Equal(t, osdp.Granted, s.present(panel, "beep 1", "flash Green"))
	require.Equal(t, osdp.Denied, s.present(panel, "flash Red"))
	require.Equal(t, osdp.Denied, s.present(panel, "beep 3"))

	s.reader.SetTamper(true)
	panel.Await("status 0100")
	panel.Order("status")
	panel.Await("status 0100")
	s.requireUnseen(cardBits, osdptest.Key)
	require.Equal(t, []string{""}, s.faults)
}

// rawCard has a length of its own.
type rawCard wiegand.Frame

func (c rawCard) Frame(wiegand.Format) (wiegand.Frame, error) { return wiegand.Frame(c), nil }

func TestLongerCards(t *testing.T) {
	s := newSite(t, osdp.Settings{Key: secret.New(osdptest.Key), Bits: wiegand.Bits34})
	panel := s.StartPanel(address, osdptest.Key)
	panel.Await(ready)
	for news, card := range map[string]wiegand.Framer{
		"card Wiegand 34 c4ea0dc0c0": wiegand.Card(0x89D41B81),
		"card Wiegand 37 91a2b3c4d8": rawCard{Value: 0x123456789b, Len: 37},
	} {
		go s.reader.Send(t.Context(), card) //nolint:errcheck // the panel is the witness
		panel.Await(news)
	}
}

func TestCommissioningHappensOnce(t *testing.T) {
	s := newSite(t, osdp.Settings{Commissioning: true})
	s.awaitFault("being commissioned")
	panel := s.StartCommissioningPanel(address, osdptest.Key)
	panel.Await("default key")
	panel.Await(ready)
	s.awaitFault("")
	require.Equal(t, osdp.Granted, s.present(panel, "flash Green"))
	info, err := os.Stat(s.file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode())
	panel.Stop()

	s.restart()
	stranger := s.StartCommissioningPanel(address, otherKey)
	stranger.Await("offline")
	stranger.Stop()
	require.NotContains(t, stranger.Told(), "default key")
	_, err = s.reader.Send(t.Context(), card)
	require.ErrorContains(t, err, "has not shown that it holds the reader's key")

	s.StartPanel(address, osdptest.Key).Await(ready)
	s.requireUnseen(cardBits, osdptest.Key)
}

func TestTheDefaultKeyNeedsCommissioning(t *testing.T) {
	s := newSite(t, osdp.Settings{})
	panel := s.StartCommissioningPanel(address, osdptest.Key)
	panel.Await("offline")
	require.NotContains(t, panel.Told(), "default key")
	s.awaitFault("the reader has no key")
	require.NoFileExists(t, s.file)
}

func TestThePanelsChangesSurviveARestart(t *testing.T) {
	s, panel := newSecureSite(t)
	require.True(t, s.RunsAt(unix.B9600))
	panel.Order("key " + otherKey)
	panel.Await(ready)
	panel.Order("move 9 115200")
	panel.Await("Comset Ok")
	require.Equal(t, osdp.Granted, s.present(panel, "flash Green"))
	require.True(t, s.RunsAt(unix.B115200))
	panel.Stop()

	s.restart()
	s.StartPanel(9, otherKey).Await(ready)
	require.True(t, s.RunsAt(unix.B115200))
	s.requireUnseen(otherKey)
}

func TestNoiseEchoAndOtherReaders(t *testing.T) {
	s := newSite(t, osdp.Settings{Key: secret.New(osdptest.Key)})
	random := rand.NewChaCha8([32]byte{})
	// A poll of reader 0, its answer, and a header that promises 1,024 bytes.
	others, _ := hex.DecodeString("ff530008000460ebaa" + "ff53800800044059ac" + "5305000404")
	s.Meddle(func(sent []byte, byPanel bool) (toReader, toPanel []byte) {
		if !byPanel {
			return sent, sent
		}
		noise := make([]byte, 40)
		_, _ = random.Read(noise)
		return slices.Concat(noise[:30], others, sent, noise[30:]), nil
	})
	panel := s.StartPanel(address, osdptest.Key)
	panel.Await(ready)
	for range 5 {
		require.Equal(t, osdp.Granted, s.present(panel, "flash Green"))
	}
	require.Equal(t, 5, cards(panel))
}

// spoil hands on what spoilt makes of the next few frames that match.
func spoil(times int, match func(frame []byte, byPanel bool) bool, spoilt func([]byte) []byte) osdptest.Meddler {
	return func(sent []byte, byPanel bool) (toReader, toPanel []byte) {
		if times > 0 && match(sent, byPanel) {
			times--
			sent = spoilt(sent)
		}
		return osdptest.Faithful(sent, byPanel)
	}
}

// isSecret tells a frame with encrypted data by its security block.
func isSecret(frame []byte) bool { return len(frame) > 7 && frame[7] >= 0x17 }

func secretReply(frame []byte, byPanel bool) bool   { return !byPanel && isSecret(frame) }
func secretCommand(frame []byte, byPanel bool) bool { return byPanel && isSecret(frame) }
func lose([]byte) []byte                            { return nil }

func TestRetries(t *testing.T) {
	for name, meddler := range map[string]osdptest.Meddler{
		"the card is lost":         spoil(1, secretReply, lose),
		"the verdict is cut short": spoil(1, secretCommand, func(b []byte) []byte { return b[:len(b)/2] }),
		"the verdict is damaged":   spoil(1, secretCommand, func(b []byte) []byte { b[12] ^= 0x10; return b }),
	} {
		t.Run(name, func(t *testing.T) {
			s, panel := newSecureSite(t)
			s.Meddle(meddler)
			require.Equal(t, osdp.Granted, s.present(panel, "flash Green"))
			panel.Await("LED Ok")
			require.Equal(t, []string{"secure", ready, cardNews, "LED Ok"}, panel.Told(), "one session, and one card")
		})
	}
}

func TestACardThatKeepsGettingLostIsNotSentLate(t *testing.T) {
	s, panel := newSecureSite(t)
	s.Meddle(spoil(100, secretReply, lose))
	_, err := s.reader.Send(t.Context(), card)
	require.ErrorContains(t, err, "did not confirm")
	s.Meddle(osdptest.Faithful)
	panel.Order("beep 1")
	panel.Await("Buzzer Ok")
	require.Equal(t, []string{"secure", ready, "Buzzer Ok"}, panel.Told(), "one session, and no card")
}

func TestThePanelGoesAndReturns(t *testing.T) {
	s, panel := newSecureSite(t)
	panel.Stop()
	_, err := s.reader.Send(t.Context(), card)
	require.Error(t, err)
	s.awaitFault("not polling")

	panel = s.StartPanel(address, osdptest.Key)
	panel.Await(ready)
	s.awaitFault("")
	require.Equal(t, osdp.Granted, s.present(panel, "flash Green"))
	require.Equal(t, 1, cards(panel))
}

func TestTheAdapterIsUnpluggedAndTheReaderRestarts(t *testing.T) {
	s, panel := newSecureSite(t)
	s.Unplug()
	s.awaitFault("cannot open " + s.Port)
	_, err := s.reader.Send(t.Context(), card)
	require.ErrorContains(t, err, "plugged in")
	s.Plug()
	panel.Await(ready)
	s.awaitFault("")

	s.restart()
	panel.Await(ready)
	require.Equal(t, osdp.Granted, s.present(panel, "flash Green"))
	require.Equal(t, 1, cards(panel))
}

func TestADamagedFileDoesNotReopenCommissioning(t *testing.T) {
	s := newSite(t, osdp.Settings{Commissioning: true})
	s.stop()
	require.NoError(t, os.Mkdir(filepath.Dir(s.file), 0o700))
	require.NoError(t, os.WriteFile(s.file, nil, 0o600))
	s.start()
	s.awaitFault("is damaged")
	require.NoError(t, os.Remove(s.file))
	s.awaitFault("being commissioned")
}
