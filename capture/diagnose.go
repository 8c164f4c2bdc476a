package capture

import (
	"bytes"
	"regexp"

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

// diagnose names the cause that a child's output shows, if it shows one.
func diagnose(job wire.Job, output string) string {
	if found := missingLibrary.FindStringSubmatch(output); found != nil {
		return programName + " needs the library " + found[1] + "; install OpenCV, or build it again on this machine"
	}
	if (job.Kind == wire.Clip || job.Kind == wire.Loop) && cutShort.MatchString(output) {
		return "the video is cut short; copy it again"
	}
	if found := elementFailed.FindStringSubmatch(output); found != nil && job.Kind == wire.Pipeline {
		return "the pipeline's " + found[1] + " failed: " + found[2]
	}
	return ""
}

func stallAdvice(kind wire.Kind) string {
	switch kind {
	case wire.Device:
		return "; check the cable, or use gst:libcamerasrc for a Raspberry Pi's own camera"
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
