package netcam

import (
	"bufio"
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/stretchr/testify/require"

	"lintel/capture/wire"
)

// The pictures are parts of the stream, whatever the pieces in which it comes.
func FuzzMJPEG(f *testing.F) {
	const picture = "\xff\xd8\xff\xe1\x00\x06\xff\xd8\xff\xd9\xff\xc0\x00\x08\x08\x00\x10\x00\x10\x01\xff\xda\x00\x02scan\xff\x00\xff\xd0\xff\xd9"
	f.Add([]byte("--frame\r\nContent-Type: image/jpeg\r\n\r\n" + picture + "\r\n--frame\r\n" + picture[:20] + picture))
	f.Fuzz(func(t *testing.T, stream []byte) {
		pictures := func(piece int) (all [][]byte) {
			for r := bufio.NewReaderSize(bytes.NewReader(stream), piece); ; {
				picture, err := nextJPEG(r, nil)
				if err != nil {
					return all
				}
				all = append(all, picture)
			}
		}
		all := pictures(16)
		require.Equal(t, all, pictures(4096))
		for _, picture := range all {
			require.True(t, bytes.HasPrefix(picture, []byte("\xff\xd8")) && bytes.HasSuffix(picture, []byte("\xff\xd9")) && bytes.Contains(stream, picture))
		}
	})
}

// What a viewer gets begins with a key frame and its parameters.
func FuzzH264(f *testing.F) {
	const sps, pps = "\x67\x42\xc0\x0a\xd9\x04\x26\xc0\x44\x00\x00\x03\x00\x04\x00\x00\x03\x00\xc8\x3c\x48\x99\x20", "\x68\xcb\x83\xcb\x20"
	require.True(f, playable([]byte(sps)))
	f.Add([]byte("\x41\x9a\n" + sps + "," + pps + "\n\x65\x88\x84\n\x41\x9a\n\x01\x9e"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var seen watcher
		o := newOriginal(&format.H264{}, &seen)
		for frame := range bytes.SplitSeq(stream, []byte("\n")) {
			o.pass(bytes.Split(frame, []byte(",")))
		}
		if len(seen) > 0 && seen[0].Parts != nil {
			require.True(t, seen[0].Key && slices.ContainsFunc(seen[0].Parts, isSPS))
		}
	})
}

// A camera that offers Digest never gets the password, nor a header of its own making.
func FuzzChallenge(f *testing.F) {
	f.Add(`realm="cam", nonce="7ypf", qop="auth,auth-int", algorithm=SHA-256, opaque="x"`)
	f.Fuzz(func(t *testing.T, challenge string) {
		const password = "correct horse"
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://camera/video", nil)
		require.NoError(t, err)
		if strings.ContainsAny(challenge, "\r\n") || strings.Contains(challenge, password) {
			return // A header holds no line break.
		}
		authorise(request, []string{"Basic", "Digest " + challenge}, wire.Login{User: "ada", Password: password})
		answer := request.Header.Get("Authorization")
		require.Regexp(t, `^Digest username="ada", .*, response="[0-9a-f]{32,64}"$`, answer)
		require.NotContains(t, answer, password)
	})
}
