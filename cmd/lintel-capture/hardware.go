//go:build cgo && customenv

package main

// These are declared here to spare the build GStreamer's headers.

/*
#cgo LDFLAGS: -l:libgstreamer-1.0.so.0 -l:libgstapp-1.0.so.0
#include <stdint.h>
#include <stdlib.h>
void *gst_bin_get_by_name(void *bin, const char *name);
int gst_element_set_state(void *element, int state);
void gst_object_unref(void *object);
void gst_mini_object_unref(void *object);
void *gst_buffer_new_allocate(void *allocator, size_t size, void *parameters);
size_t gst_buffer_fill(void *buffer, size_t offset, const void *from, size_t size);
size_t gst_buffer_extract(void *buffer, size_t offset, void *to, size_t size);
size_t gst_buffer_get_size(void *buffer);
void *gst_sample_get_buffer(void *sample);
int gst_app_src_push_buffer(void *source, void *buffer);
void *gst_app_sink_try_pull_sample(void *sink, uint64_t nanoseconds);

static void *pass_through(void *pipeline, const void *frame, size_t size, uint64_t nanoseconds) {
	void *in = gst_bin_get_by_name(pipeline, "in"), *out = gst_bin_get_by_name(pipeline, "out");
	void *buffer = gst_buffer_new_allocate(NULL, size, NULL);
	gst_buffer_fill(buffer, 0, frame, size);
	void *sample = gst_app_src_push_buffer(in, buffer) == 0 ? gst_app_sink_try_pull_sample(out, nanoseconds) : NULL;
	gst_object_unref(in);
	gst_object_unref(out);
	return sample;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"time"
	"unsafe"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"gocv.io/x/gocv"

	"lintel/capture/wire"
	"lintel/face"
)

const (
	// Values of GstState and GstStateChangeReturn.
	stateNull, statePlaying, stateFailure = 1, 4, 0

	hardwarePatience = 2 * time.Second
	// At this width's multiples, GStreamer and OpenCV lay I420 out alike.
	hardwareStep    = 8
	baselineProfile = 66

	hardwarePipeline = "appsrc name=in is-live=true do-timestamp=true format=time " +
		"caps=video/x-raw,format=I420,width=%d,height=%d,framerate=30/1,interlace-mode=progressive,colorimetry=bt601 " +
		"! %s ! capsfilter caps=video/x-h264,stream-format=byte-stream,alignment=au ! appsink name=out sync=false"
)

// hardwareEncoder makes H.264 with the board's encoder, until that first fails, and then with software.
type hardwareEncoder struct {
	// elements is empty if there is no encoder that works.
	elements string
	software encoder
	send     func(wire.Picture)

	pipeline unsafe.Pointer
	size     image.Point
}

func (e *hardwareEncoder) encode(frame face.Image, wantKey bool) (data []byte, key bool, err error) {
	if e.elements != "" {
		if data, key, err = e.try(frame, wantKey); err == nil {
			return data, key, nil
		}
		e.send(wire.Picture{Coding: wire.Encoded, Fault: fmt.Sprintf("%v; software takes over from the board's encoder", err)})
		// One that has hung would never close.
		go stopPipeline(e.pipeline)
		e.elements, e.pipeline = "", nil
	}
	return e.software.encode(frame, wantKey)
}

func (e *hardwareEncoder) try(frame face.Image, wantKey bool) (data []byte, key bool, err error) {
	size := previewSize(frame.Width, frame.Height, hardwareStep)
	// Each maker has its own way to ask for a key frame, but all begin with one.
	begins := wantKey || e.pipeline == nil || size != e.size
	if begins {
		e.close()
		if e.pipeline, err = parsePipeline(fmt.Sprintf(hardwarePipeline, size.X, size.Y, e.elements)); err != nil {
			return nil, false, err
		}
		if e.size = size; C.gst_element_set_state(e.pipeline, statePlaying) == stateFailure {
			return nil, false, errors.New("the encoder does not start")
		}
	}
	if data, err = e.pass(frame); err != nil {
		return nil, false, err
	}
	var units h264.AnnexB
	if err := units.Unmarshal(data); err != nil {
		return nil, false, err
	}
	if key = h264.IsRandomAccess(units) && slices.ContainsFunc(units, describesBaseline); begins && !key {
		return nil, false, errors.New("the encoder's video is not what browsers play")
	}
	return data, key, nil
}

func describesBaseline(unit []byte) bool {
	var sps h264.SPS
	return sps.Unmarshal(unit) == nil && sps.ProfileIdc == baselineProfile
}

// pass gives the encoder a frame, and waits for that same frame to come back.
func (e *hardwareEncoder) pass(frame face.Image) ([]byte, error) {
	whole, err := gocv.NewMatFromBytes(frame.Height, frame.Width, gocv.MatTypeCV8UC3, frame.Pix)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	planes := gocv.NewMat()
	defer planes.Close()
	gocv.Resize(whole, &planes, e.size, 0, 0, gocv.InterpolationLinear)
	gocv.CvtColor(planes, &planes, gocv.ColorBGRToYUVI420)
	pix, err := planes.DataPtrUint8()
	if err != nil {
		return nil, err
	}
	sample := C.pass_through(e.pipeline, unsafe.Pointer(&pix[0]), C.size_t(len(pix)), C.uint64_t(hardwarePatience))
	if sample == nil {
		return nil, errors.New("the encoder gave no frame back")
	}
	defer C.gst_mini_object_unref(sample)
	buffer := C.gst_sample_get_buffer(sample)
	data := make([]byte, C.gst_buffer_get_size(buffer))
	C.gst_buffer_extract(buffer, 0, unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)))
	return data, nil
}

func (e *hardwareEncoder) close() {
	stopPipeline(e.pipeline)
	e.pipeline = nil
	e.software.close()
}

func stopPipeline(pipeline unsafe.Pointer) {
	if pipeline != nil {
		C.gst_element_set_state(pipeline, stateNull)
		C.gst_object_unref(pipeline)
	}
}
