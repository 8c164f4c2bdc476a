# How lintel-capture is built. The Makefile includes this file, and the tests
# read the flags from it, so both share one compiled gocv.

# gocv wraps all of OpenCV. With a section for each function, the linker drops
# the wrappers that are not called, and the child loads none of their libraries.
CAPTURE_CPPFLAGS = -I/usr/include/opencv4 -ffunction-sections -fvisibility=hidden
CAPTURE_LDFLAGS = -Wl,--gc-sections -lopencv_videoio -lopencv_imgcodecs -lopencv_imgproc -lopencv_core

# Put CAPTURE_ENV before go build, go vet or golangci-lint, with -tags customenv.
CAPTURE_ENV = CGO_ENABLED=1 CGO_CPPFLAGS="$(CAPTURE_CPPFLAGS)" CGO_LDFLAGS="$(CAPTURE_LDFLAGS)"

# Debian 12 and 13. The tests also need ffmpeg.
CAPTURE_PACKAGES = g++ libopencv-stitching-dev libopencv-dnn-dev libopencv-photo-dev libopencv-video-dev \
	libavcodec-dev libswscale-dev gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-libav
