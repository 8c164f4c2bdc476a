//go:build cgo && customenv

package main

/*
#cgo LDFLAGS: -lavformat -lavcodec -lavutil -lswscale -lm
#include <stdlib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/display.h>
#include <libswscale/swscale.h>

// Playlists are left out, so that a file cannot name other files or addresses.
#define CONTAINERS "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,dhav,h264,hevc,m4v,mjpeg,jpeg_pipe,gif,ivf,yuv4mpegpipe"

typedef struct {
	AVFormatContext *file;
	AVStream *stream;
	AVCodecContext *decoder;
	AVPacket *packet;
	AVFrame *frame, *bgr;
	struct SwsContext *scaler;
} video;

static int open_video(video *v, const char *path) {
	av_log_set_level(AV_LOG_ERROR);
	AVDictionary *options = NULL;
	av_dict_set(&options, "protocol_whitelist", "file", 0);
	av_dict_set(&options, "format_whitelist", CONTAINERS, 0);
	int failed = avformat_open_input(&v->file, path, NULL, &options) < 0 || avformat_find_stream_info(v->file, NULL) < 0;
	av_dict_free(&options);
	int index = failed ? -1 : av_find_best_stream(v->file, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
	if (index < 0) return 0;
	v->stream = v->file->streams[index];
	v->decoder = avcodec_alloc_context3(avcodec_find_decoder(v->stream->codecpar->codec_id));
	v->packet = av_packet_alloc(), v->frame = av_frame_alloc(), v->bgr = av_frame_alloc();
	v->decoder->thread_count = 0;
	return avcodec_parameters_to_context(v->decoder, v->stream->codecpar) >= 0 && avcodec_open2(v->decoder, NULL, NULL) >= 0;
}

// Damaged packets are passed over.
static int next_frame(video *v) {
	for (int result; (result = avcodec_receive_frame(v->decoder, v->frame)) < 0; av_packet_unref(v->packet)) {
		if (result == AVERROR_EOF) return 0;
		if (result != AVERROR(EAGAIN)) continue;
		if (av_read_frame(v->file, v->packet) < 0) avcodec_send_packet(v->decoder, NULL);
		else if (v->packet->stream_index == v->stream->index) avcodec_send_packet(v->decoder, v->packet);
	}
	return 1;
}

static int convert(video *v, uint8_t *pix, int stride) {
	AVFrame *f = v->frame;
	uint8_t *planes[4] = {pix};
	int strides[4] = {stride};
	v->scaler = sws_getCachedContext(v->scaler, f->width, f->height, f->format, f->width, f->height, AV_PIX_FMT_BGR24, SWS_BICUBIC, NULL, NULL, NULL);
	return v->scaler && sws_scale(v->scaler, (const uint8_t *const *)f->data, f->linesize, 0, f->height, planes, strides) >= 0;
}

// The scaler writes whole vectors. Rows that do not end with one go by way of a padded picture.
static int to_bgr(video *v, uint8_t *pix) {
	int width = v->frame->width, height = v->frame->height;
	if (width % 32 == 0) return convert(v, pix, 3 * width);
	if (v->bgr->width != width || v->bgr->height != height) {
		av_frame_unref(v->bgr);
		v->bgr->width = width, v->bgr->height = height, v->bgr->format = AV_PIX_FMT_BGR24;
		if (av_frame_get_buffer(v->bgr, 0) < 0) return 0;
	}
	if (!convert(v, v->bgr->data[0], v->bgr->linesize[0])) return 0;
	for (size_t y = 0; y < height; y++) memcpy(pix + y * 3 * width, v->bgr->data[0] + y * v->bgr->linesize[0], 3 * width);
	return 1;
}

static double anticlockwise(AVStream *stream) {
#if LIBAVCODEC_VERSION_MAJOR < 61
	const uint8_t *matrix = av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#else
	const AVPacketSideData *found = av_packet_side_data_get(stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
	const uint8_t *matrix = found ? found->data : NULL;
#endif
	double degrees = matrix ? av_display_rotation_get((const int32_t *)matrix) : 0;
	return isnan(degrees) ? 0 : degrees;
}

static void close_video(video *v) {
	sws_freeContext(v->scaler);
	av_frame_free(&v->bgr);
	av_frame_free(&v->frame);
	av_packet_free(&v->packet);
	avcodec_free_context(&v->decoder);
	avformat_close_input(&v->file);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"
	"unsafe"

	"gocv.io/x/gocv"

	"lintel/capture/wire"
)

var errNotVideo = &wire.Fault{Cause: "the file is not a video, or is damaged; use MP4, MOV, MKV, WebM, AVI or TS"}

// videoFile is read with FFmpeg itself. OpenCV's reader takes every frame to be
// of the first one's size, and loses the timestamps of the last few.
type videoFile struct {
	c C.video
	// fault is why read gave no frame, unless the file has ended.
	fault error
}

func openVideo(path string) (*videoFile, error) {
	// FFmpeg would read a protocol, a pattern or a format into the file's own name.
	file, err := os.Open(path)
	if err != nil {
		return nil, &wire.Fault{Cause: "cannot open the file: " + errors.Unwrap(err).Error()}
	}
	defer file.Close()
	name := C.CString(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	defer C.free(unsafe.Pointer(name))
	v := new(videoFile)
	if err = errNotVideo; C.open_video(&v.c, name) != 0 { //nolint:gocritic // it misreads cgo's pointer check
		err = wire.CheckSize(int(v.c.decoder.width), int(v.c.decoder.height))
	}
	if err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

func (v *videoFile) read(frame *gocv.Mat) bool {
	if C.next_frame(&v.c) == 0 { //nolint:gocritic // likewise
		return false
	}
	width, height := int(v.c.frame.width), int(v.c.frame.height)
	if v.fault = wire.CheckSize(width, height); v.fault != nil {
		return false
	}
	if frame.Cols() != width || frame.Rows() != height {
		_ = frame.Close()
		*frame = gocv.NewMatWithSize(height, width, gocv.MatTypeCV8UC3)
	}
	if pix, err := frame.DataPtrUint8(); err != nil || C.to_bgr(&v.c, (*C.uint8_t)(&pix[0])) == 0 { //nolint:gocritic // likewise
		v.fault = errNotVideo
	}
	return v.fault == nil
}

// timestamp is that of the frame last read, if it has one.
func (v *videoFile) timestamp() (_ time.Duration, ok bool) {
	ticks := v.c.frame.best_effort_timestamp
	return time.Duration(C.av_rescale_q(ticks, v.c.stream.time_base, C.AVRational{num: 1, den: 1e9})), ticks != math.MinInt64
}

// interval is the mean time between frames.
func (v *videoFile) interval() time.Duration {
	for _, ratio := range []C.AVRational{v.c.stream.avg_frame_rate, v.c.stream.r_frame_rate} {
		if rate := float64(C.av_q2d(ratio)); rate > 0 && rate <= 1000 {
			return time.Duration(float64(time.Second) / rate)
		}
	}
	return time.Second / 25
}

// frames is an estimate, or 0.
func (v *videoFile) frames() int {
	if v.c.stream.nb_frames > 0 {
		return int(v.c.stream.nb_frames)
	}
	return int(time.Duration(max(0, v.c.file.duration)) * time.Microsecond / v.interval())
}

// upright is the turn that a phone's metadata asks for.
func (v *videoFile) upright() wire.Turn {
	quarters := int(math.Round(-float64(C.anticlockwise(v.c.stream)) / 90))
	return wire.Turn{Rotate: (quarters + 4) % 4 * 90}
}

func (v *videoFile) close() { C.close_video(&v.c) } //nolint:gocritic // likewise
