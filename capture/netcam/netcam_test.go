package netcam

import (
	"bufio"
	"bytes"
	"image"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"lintel/capture/wire"
	"lintel/testkit/rtspcam"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestPicturesAreFoundBetweenAnyHeaders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		pictures := make([][]byte, 3)
		for i := range pictures {
			var encoded bytes.Buffer
			noise := &image.Gray{Pix: rapid.SliceOfN(rapid.Byte(), 64, 64).Draw(t, "pix"), Stride: 8, Rect: image.Rect(0, 0, 8, 8)}
			require.NoError(t, jpeg.Encode(&encoded, noise, &jpeg.Options{Quality: 100}))
			thumbnail := []byte("\xff\xe1\x00\x06\xff\xd8\xff\xd9")
			pictures[i] = slices.Insert(encoded.Bytes(), 2, thumbnail...)
			stream = slices.Concat(stream, []byte(rapid.String().Draw(t, "header")), pictures[i])
		}
		reader := bufio.NewReaderSize(bytes.NewReader(stream), 16)
		for _, want := range pictures {
			got, err := nextJPEG(reader, nil)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		_, err := nextJPEG(reader, nil)
		require.ErrorIs(t, err, io.EOF)
	})
}

func TestPicturesPastTheLimitsAreRefused(t *testing.T) {
	_, err := nextJPEG(bufio.NewReader(bytes.NewReader(make([]byte, 2*maxJPEG))), nil)
	require.ErrorIs(t, err, errNoJPEG)
	_, err = nextJPEG(bufio.NewReader(strings.NewReader("\xff\xd8\xff\xc0\x00\x08\x08\x20\x00\x30\x00\x00")), nil)
	require.ErrorContains(t, err, "12288x8192 are past the limit")
}

// The example of RFC 7616, section 3.9.1.
func TestDigest(t *testing.T) {
	const challenge = `Digest realm="http-auth@example.org", qop="auth, auth-int", nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", algorithm=`
	for algorithm, want := range map[string]string{
		"MD5":     "8ca523f5e9506fed4657c9700eebdbec",
		"SHA-256": "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1",
	} {
		answer := digest(challenge+algorithm, "/dir/index.html", wire.Login{User: "Mufasa", Password: "Circle of Life"}, "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
		require.Contains(t, answer, `response="`+want+`"`)
	}
}

func TestDigestIsPreferredToBasic(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Authorization"), `Digest username="admin"`) {
			w.Header()["Www-Authenticate"] = []string{`Basic realm="a"`, `Digest realm="a", nonce="b"`}
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer web.Close()
	stream, err := DialMJPEG(t.Context(), wire.Job{Target: web.URL, Logins: []wire.Login{{User: "admin", Password: "hush"}}})
	require.NoError(t, err)
	stream.Close()
}

func TestSlowReaderOfMJPEGGetsTheNewest(t *testing.T) {
	stream := newMJPEG(nil)
	require.ErrorContains(t, stream.read(strings.NewReader(strings.Repeat("\xff\xd8old\xff\xd9", 5)+"\xff\xd8new\xff\xd9")), "was lost")
	picture, err := stream.Next()
	require.NoError(t, err)
	require.Contains(t, string(picture), "new")
}

type slowWriter struct{}

func (slowWriter) Write(p []byte) (int, error) {
	time.Sleep(keyPatience + maxBacklog)
	return len(p), nil
}

func TestDecoderThatFallsBehindIsAFault(t *testing.T) {
	session, err := DialRTSP(wire.Job{Target: rtspcam.New(t, rtspcam.Options{}).URL(), Logins: []wire.Login{{}}})
	require.NoError(t, err)
	defer session.Close()
	require.ErrorIs(t, session.Relay(slowWriter{}, new(watcher)), errBacklog)
}
