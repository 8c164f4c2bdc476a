package capture

import (
	"bytes"
	"regexp"
	"strings"

	"lintel/capture/wire"
)

// OpenCV answers every failure with "false". The reason is only in what it,
// FFmpeg, GStreamer or the loader printed.
var (
	cutShort       = regexp.MustCompile(`moov atom not found|partial file|File ended prematurely`)
	missingLibrary = regexp.MustCompile(`error while loading shared libraries: ([\w.+-]+)`)
	// Only the leading words: GStreamer goes on to quote addresses.
	elementFailed = regexp.MustCompile(`module (\w+) reported: ([A-Za-z]+( [a-z]+\b)*)`)
)

// sensorFaults go by what libcamera and Argus print.
var sensorFaults = []struct{ sign, cause string }{
	{"is already in use", "another program is using the camera; stop it"},
	{"Could not find a camera named", "libcamera cannot use the camera; add Lintel's user to the group video, install libcamera-ipa, and try rpicam-hello"},
	{"Connecting to nvargus-daemon failed", "Argus is not running; run systemctl restart nvargus-daemon"},
	{"Failed to create CaptureSession", "Argus cannot open the camera; stop any other program that uses it, and run systemctl restart nvargus-daemon"},
	{"No cameras available", "Argus finds no camera; choose the sensor with jetson-io.py, and run systemctl restart nvargus-daemon"},
}

// diagnose names the cause that a child's output shows, if it shows one.
func diagnose(job wire.Job, output string) string {
	if found := missingLibrary.FindStringSubmatch(output); found != nil {
		return programName + " needs the library " + found[1] + "; install OpenCV, or build it again on this machine"
	}
	if (job.Kind == wire.Clip || job.Kind == wire.Loop) && cutShort.MatchString(output) {
		return "the video is cut short; copy it again"
	}
	for _, fault := range sensorFaults {
		if job.Kind == wire.CSI && strings.Contains(output, fault.sign) {
			return fault.cause
		}
	}
	if found := elementFailed.FindStringSubmatch(output); found != nil && job.Kind == wire.Pipeline {
		return "the pipeline's " + found[1] + " failed: " + found[2]
	}
	return ""
}

func stallAdvice(kind wire.Kind) string {
	switch kind {
	case wire.Device:
		return "; check the cable, or try another USB socket"
	case wire.CSI:
		return "; switch the board off, and check the ribbon cable"
	case wire.RTSP:
		return "; check the camera's network, and that it sends a key frame every few seconds"
	case wire.HTTP:
		return "; check the camera's network"
	default:
		return ""
	}
}

const tailSize = 8 << 10

// tail keeps the last lines written to it. It drops whole lines, since half a
// secret could not be scrubbed.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	if excess := len(*t) - tailSize; excess > 0 {
		_, kept, _ := bytes.Cut((*t)[excess:], []byte("\n"))
		*t = append((*t)[:0], kept...)
	}
	return len(p), nil
}
