package capture

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/capture/wire"
	"lintel/secret"
)

// Only a URL is a network camera, and a password that was understood is neither shown nor left in the address.
func FuzzSource(f *testing.F) {
	const password = "s3cr3t"
	for _, seed := range []string{"rtsp://ada:PW@10.0.0.2:554/a?b=c", " HTTP://ada:p@/#PW@cam/v", "rtsp//ada:PW@cam", "gst:rtspsrc location=PW", "csi:0", "usb:1", "/dev/video0", "clip.mp4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source := Source{URL: secret.New(strings.Replace(text, "PW", password, 1))}
		shown := source.String()
		job, err := source.job()
		if err != nil || strings.Contains(text, password) {
			return
		}
		require.Equal(t, job.Kind == wire.RTSP || job.Kind == wire.HTTP, source.IsNetwork())
		if !source.IsNetwork() {
			return
		}
		address, err := url.Parse(job.Target)
		require.NoError(t, err)
		require.Nil(t, address.User)
		if strings.Contains(job.Logins[0].Password, password) {
			require.NotContains(t, shown+job.Target+scrubber(job).Replace(job.Logins[0].Password), password)
		}
	})
}
