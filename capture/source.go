package capture

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"lintel/capture/wire"
	"lintel/secret"
)

// Source says where a camera's frames come from.
type Source struct {
	// URL is a file, /dev/videoN or usb:N, csi:N, rtsp(s)://, http(s):// for MJPEG,
	// or gst:PIPELINE. Credentials in it may be raw or percent-encoded.
	URL secret.Text
	// User and Password are taken as they are, and override those in the URL.
	User     string
	Password secret.Text
	// Fingerprint is the SHA-256 of a self-signed certificate to trust, in hex.
	Fingerprint string
	Turn        Turn
}

const (
	usbPrefix      = "usb:"
	csiPrefix      = "csi:"
	pipelinePrefix = "gst:"
)

var (
	digits       = regexp.MustCompile(`^\d+$`)
	sensorURL    = regexp.MustCompile(`^csi:(\d{1,3}|[\w,.+@-]+/[\w,.+-]+@[0-9a-f]{1,3})$`)
	firstElement = regexp.MustCompile(`^gst:\s*(\w+\s)?`)
	schemeless   = regexp.MustCompile(`(?s)^([^/]*|(?i:rtsps?|https?)\W.*):.*@`)
	// Cameras take secrets as a query, as key=value in the path, or as a long token.
	pathSecrets = regexp.MustCompile(`(?s)[?=].*|[[:alnum:]]{16,}`)
	mask        = secret.Text{}.String()
)

// String names the source without anything that could be a secret.
func (s Source) String() string {
	text := s.URL.Reveal()
	if strings.HasPrefix(text, pipelinePrefix) {
		return firstElement.FindString(text) + mask
	}
	if !s.URL.IsURL() {
		if schemeless.MatchString(text) && !sensorURL.MatchString(text) {
			return mask
		}
		return text
	}
	address, _, err := s.URL.SplitURL()
	// With an @ further on, what was taken for the host could be part of a password.
	if err != nil || strings.Contains(address.String(), "@") {
		scheme, _, _ := strings.Cut(text, "://")
		return scheme + "://" + mask
	}
	path := pathSecrets.ReplaceAllStringFunc(address.RequestURI(), func(found string) string {
		if found[0] == '?' || found[0] == '=' {
			return found[:1] + mask
		}
		return mask
	})
	return address.Scheme + "://" + address.Host + path
}

// Validate reports what is wrong with the source as written. Whether the
// camera is there is a matter of health, not of configuration.
func (s Source) Validate() error {
	_, err := s.job()
	return err
}

// IsNetwork reports whether the source is an rtsp(s) or http(s) camera. No
// other kind may come from the network: the rest open a local path or run a
// pipeline.
func (s Source) IsNetwork() bool {
	job, _ := s.job() // a mistake in the login leaves the kind as it is
	return job.Kind == wire.RTSP || job.Kind == wire.HTTP
}

func (s Source) job() (wire.Job, error) {
	job, err := s.parse()
	job.Turn = s.Turn
	return job, cmp.Or(err, s.Turn.Validate())
}

func (s Source) parse() (wire.Job, error) {
	text := s.URL.Reveal()
	var job wire.Job
	switch {
	case strings.TrimSpace(text) == "":
		return job, errors.New("the camera has no address; give a file, usb:N, csi:N, an rtsp:// or http:// URL, or gst:PIPELINE")
	case strings.ContainsRune(text, 0):
		return job, errors.New("the camera's address holds a NUL character")
	case strings.HasPrefix(text, pipelinePrefix):
		job = wire.Job{Kind: wire.Pipeline, Target: strings.TrimSpace(text[len(pipelinePrefix):])}
		if job.Target == "" {
			return job, errors.New("gst: needs a pipeline, such as gst:v4l2src")
		}
	case strings.HasPrefix(text, usbPrefix):
		if !digits.MatchString(text[len(usbPrefix):]) {
			return job, errors.New("usb: needs the number of a /dev/video device, such as usb:0")
		}
		job = wire.Job{Kind: wire.Device, Target: "/dev/video" + text[len(usbPrefix):]}
	case strings.HasPrefix(text, csiPrefix):
		if !sensorURL.MatchString(text) {
			return job, errors.New("csi: needs a camera's number, such as csi:0, or a name that `lintel cameras` lists")
		}
		job = wire.Job{Kind: wire.CSI, Target: text[len(csiPrefix):]}
	case strings.HasPrefix(text, "/dev/") && !strings.HasPrefix(text, "/dev/shm/"):
		job = wire.Job{Kind: wire.Device, Target: text}
	case s.URL.IsURL():
		return s.networkJob()
	case schemeless.MatchString(text):
		return job, errors.New("the camera's address must begin with rtsp:// or http://, or with ./ if it is a file")
	default:
		job = wire.Job{Kind: wire.Loop, Target: text}
	}
	if s.User != "" || !s.Password.IsZero() || s.Fingerprint != "" {
		return job, errors.New("only rtsp and http cameras take a user, a password or a fingerprint")
	}
	return job, nil
}

func (s Source) networkJob() (wire.Job, error) {
	address, logins, err := s.URL.SplitURL()
	if err != nil {
		return wire.Job{}, errors.New("the camera's URL is not of the form rtsp://user:password@host:port/path")
	}
	job := wire.Job{Target: address.String(), Fingerprint: strings.ToLower(strings.ReplaceAll(s.Fingerprint, ":", ""))}
	switch address.Scheme {
	case "rtsp", "rtsps":
		job.Kind = wire.RTSP
	case "http", "https":
		job.Kind = wire.HTTP
	default:
		return job, errors.New("the camera's URL must begin with rtsp://, rtsps://, http:// or https://; use gst:PIPELINE for other protocols")
	}
	if sum, err := hex.DecodeString(job.Fingerprint); err != nil || len(sum) != 0 && len(sum) != 32 {
		return job, errors.New("the fingerprint must be a SHA-256: 64 hexadecimal digits")
	}
	for _, login := range logins {
		job.Logins = append(job.Logins, wire.Login{User: cmp.Or(s.User, login.User), Password: cmp.Or(s.Password.Reveal(), login.Password.Reveal())})
	}
	job.Logins = slices.Compact(job.Logins)
	if first := job.Logins[0]; first.User == "" && first.Password != "" {
		return job, errors.New("the camera has a password but no user")
	}
	return job, nil
}

// scrubber masks the job's secrets, by value, in words that are not Lintel's.
func scrubber(job wire.Job) *strings.Replacer {
	var secrets []string
	for _, login := range job.Logins {
		escaped := strings.TrimPrefix(url.UserPassword("", login.Password).String(), ":")
		secrets = append(secrets, login.Password, escaped, url.QueryEscape(login.Password))
	}
	if address, err := url.Parse(job.Target); err == nil && address.Host != "" {
		secrets = append(secrets, pathSecrets.FindAllString(address.RequestURI(), -1)...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range secrets {
		if text != "" {
			pairs = append(pairs, text, mask)
		}
	}
	return strings.NewReplacer(pairs...)
}
