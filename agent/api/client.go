package api

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/store"
)

// ErrNoDaemon means that no daemon answers for the data folder.
var ErrNoDaemon = errors.New("the daemon is not running")

const retryEvery = 100 * time.Millisecond

// Client reaches a data folder.
type Client struct {
	// Local is the folder, if this process has it open. Otherwise a daemon has.
	Local  *Service
	daemon *http.Client
}

// Connect reaches the daemon of the data folder, or else opens the folder. If
// another command has it open, Connect waits for that to end.
func Connect(ctx context.Context, c config.Config, log *slog.Logger) (*Client, error) {
	for waited := false; ; waited = true {
		if client, err := Dial(ctx, string(c.DataDir)); err == nil {
			return client, nil
		}
		service, err := openService(c, log)
		if !errors.Is(err, store.ErrLocked) {
			return &Client{Local: service}, err
		}
		if !waited {
			log.Info("waiting for another lintel command to finish with the data folder")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

// Dial reaches the daemon of the data folder, or fails with ErrNoDaemon.
func Dial(ctx context.Context, dir string) (*Client, error) {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = atSocket(dir, func(path string) error {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
			return err
		})
		if err != nil {
			return dialSpare(ctx, dir)
		}
		return conn, nil
	}
	probe, err := dial(ctx, "", "")
	if err != nil {
		return nil, err
	}
	return &Client{daemon: &http.Client{Transport: &http.Transport{DialContext: dial}}}, probe.Close()
}

// Close lets go of the folder. Search goes on working, on the people that were
// loaded, so that a long replay need not keep other commands waiting.
func (c *Client) Close() error {
	if c.Local != nil {
		return c.Local.Close()
	}
	c.daemon.CloseIdleConnections()
	return nil
}

// Call does the operation.
func (op Operation[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, err error) {
	if c.Local != nil {
		return op.Do(asOwnUser(ctx), c.Local, in)
	}
	var request bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(in); err != nil {
		return out, err
	}
	err = c.post(ctx, op.name, &request, func(answer *gob.Decoder) error { return answer.Decode(&out) })
	return out, err
}

func asOwnUser(ctx context.Context) context.Context {
	return auth.With(ctx, auth.AtMachine(os.Getuid()))
}

func (c *Client) post(ctx context.Context, name string, body io.Reader, read func(*gob.Decoder) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://lintel/"+name, body)
	if err != nil {
		return err
	}
	response, err := c.daemon.Do(request)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLostDaemon, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		return errors.New(strings.TrimSpace(string(message)))
	}
	return read(gob.NewDecoder(response.Body))
}
