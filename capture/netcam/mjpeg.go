package netcam

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"lintel/capture/wire"
)

// MJPEG is a camera's stream of JPEG pictures over HTTP.
type MJPEG struct {
	hangUp func()
	// newest holds the latest picture, and is closed after err is set.
	newest chan []byte
	// spent carries buffers back to the reader.
	spent chan []byte
	last  []byte
	err   error
}

// DialMJPEG signs in and starts to read, so that no picture waits in a socket
// while an earlier one is decoded.
func DialMJPEG(ctx context.Context, job wire.Job) (*MJPEG, error) {
	client := &http.Client{Transport: &http.Transport{
		DialContext:     (&net.Dialer{Timeout: timeout}).DialContext,
		TLSClientConfig: trust(job.Fingerprint), TLSHandshakeTimeout: timeout,
		ResponseHeaderTimeout: timeout, DisableKeepAlives: true,
	}}
	return startMJPEG(ctx, func(ctx context.Context) (io.ReadCloser, error) {
		return withLogins(job.Logins, func(login wire.Login) (io.ReadCloser, error) {
			return openStream(ctx, client, job.Target, login)
		})
	})
}

// startMJPEG opens the stream anew whenever pictures may have queued on their
// way, which empties the queue. So a slow link gives few pictures, but no old ones.
func startMJPEG(ctx context.Context, open func(context.Context) (io.ReadCloser, error)) (*MJPEG, error) {
	ctx, hangUp := context.WithCancel(ctx)
	body, err := open(ctx)
	if err != nil {
		hangUp()
		return nil, err
	}
	m := newMJPEG(hangUp)
	go func() {
		defer close(m.newest)
		for m.err == nil {
			m.err = m.read(body)
			if _ = body.Close(); m.err == nil {
				body, m.err = open(ctx)
			}
		}
	}()
	return m, nil
}

func newMJPEG(hangUp func()) *MJPEG {
	m := &MJPEG{hangUp: hangUp, newest: make(chan []byte, 1), spent: make(chan []byte, 3)}
	for range cap(m.spent) - 1 { // the caller's is the third
		m.spent <- nil
	}
	return m
}

func openStream(ctx context.Context, client *http.Client, target string, login wire.Login) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, connectFault(err)
	}
	response, err := client.Do(request)
	// After a redirect to another host, the challenge is not the camera's.
	if err == nil && response.StatusCode == http.StatusUnauthorized && login.User != "" && response.Request.URL.Hostname() == request.URL.Hostname() {
		_ = response.Body.Close()
		request = response.Request.Clone(ctx)
		authorise(request, response.Header.Values("WWW-Authenticate"), login)
		response, err = client.Do(request)
	}
	switch {
	case err != nil:
		return nil, connectFault(err)
	case response.StatusCode != http.StatusOK:
		err = statusFault(response.StatusCode)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		err = &wire.Fault{Step: wire.Stream, Cause: "the URL gives a web page; use the address of the camera's MJPEG stream"}
	case response.Header.Get("Content-Type") == "image/jpeg" && response.ContentLength > 0:
		err = &wire.Fault{Step: wire.Stream, Cause: "the URL gives a single snapshot; use the address of the camera's MJPEG stream"}
	default:
		return response.Body, nil
	}
	_ = response.Body.Close()
	return nil, err
}

// read returns nil if the connection is to be renewed.
func (m *MJPEG) read(body io.Reader) error {
	var pace cadence
	var queue congestion
	for stream := newMeter(body); ; {
		picture, came, err := stream.nextPicture(<-m.spent)
		switch {
		case errors.As(err, new(*wire.Fault)):
			return err
		case err != nil:
			return lostFault(err)
		case pace.tooLate(came.arrived):
			return errHeldUp
		case queue.mayBeLate(came):
			m.spent <- picture
			return nil
		}
		select {
		case unseen := <-m.newest:
			m.spent <- unseen
		default:
		}
		m.newest <- picture
	}
}

// Next waits for a newer picture, which is valid until the next call.
func (m *MJPEG) Next() ([]byte, error) {
	picture, ok := <-m.newest
	if !ok {
		return nil, m.err
	}
	m.spent <- m.last
	m.last = picture
	return picture, nil
}

// Close hangs up, and waits for the reader.
func (m *MJPEG) Close() {
	m.hangUp()
	for {
		if _, err := m.Next(); err != nil {
			return
		}
	}
}
