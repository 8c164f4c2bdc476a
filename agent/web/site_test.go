package web

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/config"
)

func TestOnlyLoopbackIsPlain(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:1": "http://127.0.0.1:1", "localhost:1": "http://localhost:1", "[::1]:1": "http://[::1]:1",
		"192.0.2.1:1": "https://192.0.2.1:1", "door.example:1": "https://door.example:1",
	} {
		require.Equal(t, want, URL(address, config.Console{}))
	}
	for _, anywhere := range []string{":1", "0.0.0.0:1", "[::]:1"} {
		require.Regexp(t, `^https://[1-9][\d.]+:1$`, URL(anywhere, config.Console{}))
		require.Regexp(t, `^http://`, URL(anywhere, config.Console{PlainHTTP: true}))
	}
}

func TestItsOwnCertificateLastsAndServes(t *testing.T) {
	c := config.Config{Device: "hall", DataDir: config.Path(t.TempDir())}
	own, err := loadCertificate(c, []string{"door.example", "tür", "192.0.2.1"})
	require.NoError(t, err)
	require.NoError(t, own.Leaf.VerifyHostname("192.0.2.1"))
	again, err := loadCertificate(c, nil)
	require.NoError(t, err)
	require.Equal(t, own.Certificate, again.Certificate)
	file := filepath.Join(string(c.DataDir), "console.pem")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())

	// Given as the user's, it makes even loopback speak TLS.
	c.Console = config.Console{Cert: config.Path(file), Key: config.Path(file)}
	site, err := Listen("127.0.0.1:0", c)
	require.NoError(t, err)
	require.True(t, site.answersTo("door.example"))
	require.True(t, site.cookie("", 0).Secure)
	ended := make(chan error)
	go func() { ended <- api.Serve(t.Context(), site, http.NotFoundHandler(), slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() { require.NoError(t, <-ended) })

	trusted := x509.NewCertPool()
	trusted.AddCert(own.Leaf)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true}}
	defer client.CloseIdleConnections()
	response, err := client.Get(site.URL)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, 2, response.ProtoMajor, "a browser allows HTTP/1 only six streams")

	c.Console.Key = "absent"
	_, err = Listen("127.0.0.1:0", c)
	require.ErrorContains(t, err, "console.key")
}
