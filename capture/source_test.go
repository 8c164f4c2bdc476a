package capture

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/capture/wire"
	"lintel/secret"
)

func TestSourcesAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ text, target, password, printed string }{
		{"door.mp4", "door.mp4", "", "door.mp4"},
		{"./a:b@c.mp4", "./a:b@c.mp4", "", "./a:b@c.mp4"},
		{"usb:2", "/dev/video2", "", "usb:2"},
		{"gst:rtspsrc user-pw=hush ! decodebin", "rtspsrc user-pw=hush ! decodebin", "", "gst:rtspsrc [secret]"},
		{"RTSP://admin:p@s/s?w#rd^@cam.test/live", "rtsp://cam.test/live", "p@s/s?w#rd^", "rtsp://cam.test/live"},
		{"rtsp://admin:123/4@cam.test/live", "rtsp://cam.test/live", "123/4", "rtsp://cam.test/live"},
		{"rtsp://admin:a%40b@[::1]:554/live", "rtsp://[::1]:554/live", "a@b", "rtsp://[::1]:554/live"},
		{"rtsp://admin:100%@192.0.2.1/a@b", "rtsp://192.0.2.1/a@b", "100%", "rtsp://[secret]"},
		{"http://cam.test:81/v?user=a@b.test&pwd=hush", "http://cam.test:81/v?user=a@b.test&pwd=hush", "", "http://[secret]"},
		{"http://cam.test/v?pwd=hush", "http://cam.test/v?pwd=hush", "", "http://cam.test/v?[secret]"},
		{"rtsp://cam.test/user=a_password=hush.sdp", "rtsp://cam.test/user=a_password=hush.sdp", "", "rtsp://cam.test/user=[secret]"},
		{"rtsps://cam.test:7441/5nPr7RCmueGTKMP7", "rtsps://cam.test:7441/5nPr7RCmueGTKMP7", "", "rtsps://cam.test:7441/[secret]"},
	} {
		job, err := at(test.text).job()
		require.NoError(t, err, test.text)
		require.Equal(t, test.target, job.Target)
		require.Equal(t, test.password, append(job.Logins, wire.Login{})[0].Password)
		require.Equal(t, test.printed, at(test.text).String())
	}
}

func TestInvalidSourcesNameTheCauseAlone(t *testing.T) {
	for want, source := range map[string]Source{
		"no address":        {},
		"needs a pipeline":  at("gst: "),
		"number":            at("usb:front"),
		"other protocols":   at("rtmp://admin:hush@cam.test/live"),
		"not of the form":   at("rtsp://admin:hush"),
		"./ if it is a":     at("admin:hush@cam.test/live"),
		"must begin with r": at("rtsp:/admin:hush@cam.test/live"),
		"no user":           {URL: secret.New("rtsp://cam.test"), Password: secret.New("hush")},
		"only rtsp":         {URL: secret.New("usb:0"), Password: secret.New("hush")},
		"SHA-256":           {URL: secret.New("rtsps://cam.test"), Fingerprint: "abcd"},
	} {
		err := source.Validate()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error()+source.String(), "hush")
	}
}

func TestAnyPasswordArrivesAndIsNeverShown(t *testing.T) {
	holdsHost := regexp.MustCompile(`@(\d+(\.\d+){3}|[\w.-]+:\d+[/?])`)
	rapid.Check(t, func(t *rapid.T) {
		password := "hush" + rapid.OneOf(rapid.String(), rapid.StringMatching(`[@:/?#%0-4a. ]*`)).Filter(func(s string) bool {
			// A raw password that holds "@host:port/" reads as a whole address.
			return !strings.ContainsRune(s, 0) && !holdsHost.MatchString(s)
		}).Draw(t, "password")
		for _, source := range []Source{
			at("rtsp://admin:" + password + "@cam.test/live"),
			at("rtsp://" + url.UserPassword("admin", password).String() + "@cam.test/live"),
			{URL: secret.New("rtsp://other:old@cam.test/live"), User: "admin", Password: secret.New(password)},
		} {
			job, err := source.job()
			require.NoError(t, err)
			require.Contains(t, job.Logins, wire.Login{User: "admin", Password: password})
			require.Equal(t, "rtsp://cam.test/live", source.String())
			require.NotContains(t, scrubber(job).Replace("bad "+password+" or "+url.UserPassword("admin", password).String()), "hush")
		}
	})
}
