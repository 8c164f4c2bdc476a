//go:build cgo && customenv

package main

// These are declared here to spare the build GStreamer's headers.

/*
#cgo LDFLAGS: -l:libgstreamer-1.0.so.0
#include <stdlib.h>
typedef struct { unsigned domain; int code; char *message; } GError;
void gst_init(int *argc, char ***argv);
void *gst_parse_launch(const char *pipeline, GError **error);
void gst_object_unref(void *object);
*/
import "C"

import (
	"cmp"
	"regexp"
	"strings"
	"unsafe"

	"lintel/capture/wire"
)

// Values of GstParseError.
const (
	noSuchElement  = 1
	noSuchProperty = 2
	noLink         = 3
	badValue       = 4
)

// packages are those of the elements that a user did not choose.
var packages = map[string]string{"libcamerasrc": "gstreamer1.0-libcamera", "nvarguscamerasrc": "nvidia-l4t-gstreamer", "nvvidconv": "nvidia-l4t-gstreamer"}

// checkPipeline finds the mistakes that OpenCV passes over, only to wait for
// frames for ever. It also loads the plugins, which can take seconds.
func checkPipeline(pipeline string) error {
	parsed, err := parsePipeline(pipeline)
	if parsed != nil {
		C.gst_object_unref(parsed)
	}
	return err
}

// parsePipeline may return part of a pipeline with an error. The caller frees either.
func parsePipeline(pipeline string) (unsafe.Pointer, error) {
	text := C.CString(pipeline)
	defer C.free(unsafe.Pointer(text))
	var failure *C.GError
	C.gst_init(nil, nil)
	parsed := C.gst_parse_launch(text, &failure) //nolint:gocritic // it misreads cgo's pointer check
	if failure == nil {
		return parsed, nil
	}
	return parsed, explainMistake(pipeline, failure)
}

func explainMistake(pipeline string, failure *C.GError) error {
	// GStreamer's message quotes the pipeline, which may hold a password.
	mistake := "its syntax is wrong"
	switch failure.code {
	case noSuchElement:
		name := regexp.MustCompile(`"(\w+)"`).FindStringSubmatch(C.GoString(failure.message))
		if name != nil && strings.Contains(" ! "+pipeline+" ", " ! "+name[1]+" ") {
			return &wire.Fault{Cause: "GStreamer has no element " + name[1] + "; install " +
				cmp.Or(packages[name[1]], "its plugin (RTSP needs gstreamer1.0-plugins-good and gstreamer1.0-libav)")}
		}
		mistake = "a word in it is no element, so a value may need quotes"
	case noSuchProperty:
		mistake = "an element has no such property"
	case noLink:
		mistake = "two elements do not fit together"
	case badValue:
		mistake = "a property's value is wrong"
	}
	return &wire.Fault{Cause: "GStreamer refused the pipeline: " + mistake + "; try it with gst-launch-1.0"}
}
