//go:build cgo && customenv

package main

/*
#cgo LDFLAGS: -lavcodec -lavutil -lswscale
#include <stdlib.h>
#include <libavcodec/avcodec.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>

static int scale(struct SwsContext *scaler, const uint8_t *bgr, int width, int height, AVFrame *frame) {
	const uint8_t *planes[4] = {bgr};
	int strides[4] = {3 * width};
	return sws_scale(scaler, planes, strides, 0, height, frame->data, frame->linesize);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"image"
	"math"
	"unsafe"

	"lintel/face"
)

// A larger picture is shrunk to this many pixels, which a Raspberry Pi can encode.
const previewPixels = 1280 * 720

// previewSize gives a width that is a multiple of step. Colour is kept for
// squares of four pixels, so both sides must be even.
func previewSize(width, height, step int) image.Point {
	shrink := min(1, math.Sqrt(previewPixels/float64(width*height)))
	fit := func(side, step int) int { return max(1, int(math.Round(float64(side)*shrink))/step) * step }
	return image.Pt(fit(width, step), fit(height, 2))
}

// codec is one of FFmpeg's encoders, set to give each frame back at once.
type codec struct {
	name, options string
	pixels        C.enum_AVPixelFormat
}

var (
	h264Codec = codec{"libx264", "preset=ultrafast:tune=zerolatency:crf=25:maxrate=2500k:bufsize=500k:forced-idr=1:colorspace=smpte170m", C.AV_PIX_FMT_YUV420P}
	jpegCodec = codec{"mjpeg", "qmin=6:qmax=6:huffman=default", C.AV_PIX_FMT_YUVJ420P}
)

// encoder compresses frames. It holds no memory before the first, or after close.
type encoder struct {
	codec
	// width and height are those of the frames given.
	width, height int

	context *C.AVCodecContext
	scaler  *C.struct_SwsContext
	frame   *C.AVFrame
	packet  *C.AVPacket
}

func (e *encoder) open(width, height int) error {
	name, options := C.CString(e.name), C.CString(e.options)
	defer C.free(unsafe.Pointer(name))
	defer C.free(unsafe.Pointer(options))
	found := C.avcodec_find_encoder_by_name(name)
	if found == nil {
		return fmt.Errorf("this machine's FFmpeg libraries lack %s; install the distribution's own libavcodec", e.name)
	}
	size := previewSize(width, height, 2)
	e.context, e.frame, e.packet = C.avcodec_alloc_context3(found), C.av_frame_alloc(), C.av_packet_alloc()
	e.frame.width, e.frame.height, e.frame.format, e.frame.pts = C.int(size.X), C.int(size.Y), C.int(e.pixels), 0
	e.context.width, e.context.height, e.context.pix_fmt = e.frame.width, e.frame.height, e.pixels
	e.context.time_base, e.context.thread_count = C.AVRational{num: 1, den: 30}, 1
	e.scaler = C.sws_getContext(C.int(width), C.int(height), C.AV_PIX_FMT_BGR24, e.frame.width, e.frame.height, e.pixels, C.SWS_BILINEAR, nil, nil, nil)
	equals, colon := [2]C.char{'='}, [2]C.char{':'}
	if e.scaler == nil || C.av_set_options_string(unsafe.Pointer(e.context), options, &equals[0], &colon[0]) < 0 ||
		C.avcodec_open2(e.context, found, nil) < 0 || C.av_frame_get_buffer(e.frame, 0) < 0 {
		return fmt.Errorf("%s will not encode frames of %dx%d", e.name, width, height)
	}
	e.width, e.height = width, height
	return nil
}

// encode makes a key frame if asked to, and whenever the size changes.
func (e *encoder) encode(image face.Image, wantKey bool) (data []byte, key bool, err error) {
	if image.Width != e.width || image.Height != e.height {
		e.close()
		if err := e.open(image.Width, image.Height); err != nil {
			return nil, false, err
		}
	}
	e.frame.pts++
	e.frame.pict_type = C.AV_PICTURE_TYPE_NONE
	if wantKey {
		e.frame.pict_type = C.AV_PICTURE_TYPE_I
	}
	if C.av_frame_make_writable(e.frame) < 0 || C.scale(e.scaler, (*C.uint8_t)(&image.Pix[0]), C.int(e.width), C.int(e.height), e.frame) < 0 ||
		C.avcodec_send_frame(e.context, e.frame) < 0 || C.avcodec_receive_packet(e.context, e.packet) < 0 {
		return nil, false, errors.New(e.name + " failed to encode a frame")
	}
	defer C.av_packet_unref(e.packet)
	return C.GoBytes(unsafe.Pointer(e.packet.data), e.packet.size), e.packet.flags&C.AV_PKT_FLAG_KEY != 0, nil
}

// close may be called at any time. The next frame opens the encoder again.
func (e *encoder) close() {
	context, frame, packet := e.context, e.frame, e.packet
	C.avcodec_free_context(&context) //nolint:gocritic // it misreads cgo's pointer check
	C.av_frame_free(&frame)          //nolint:gocritic // likewise
	C.av_packet_free(&packet)        //nolint:gocritic // likewise
	C.sws_freeContext(e.scaler)
	*e = encoder{codec: e.codec}
}
