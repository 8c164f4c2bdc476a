# How lintel-capture is built. The Makefile includes this file, and the tests
# read the flags from it, so both share one compiled gocv.

# gocv wraps all of OpenCV. With a section for each function, the linker drops
# the wrappers that are not called, and the child loads none of their libraries.
CAPTURE_CPPFLAGS = -I/usr/include/opencv4 -ffunction-sections -fvisibility=hidden
CAPTURE_LDFLAGS = -Wl,--gc-sections -lopencv_videoio -lopencv_imgcodecs -lopencv_imgproc -lopencv_core

# Put CAPTURE_ENV before go build, go vet or golangci-lint, with -tags customenv.
CAPTURE_ENV = CGO_ENABLED=1 CGO_CPPFLAGS="$(CAPTURE_CPPFLAGS)" CGO_LDFLAGS="$(CAPTURE_LDFLAGS)"

# Debian 12 and 13. The tests also need ffmpeg.
OPENCV_PACKAGES = libopencv-stitching-dev libopencv-dnn-dev libopencv-photo-dev libopencv-video-dev
CAPTURE_LIBRARIES = $(OPENCV_PACKAGES) libavcodec-dev libavformat-dev libswscale-dev libgstreamer1.0-0 libgstreamer-plugins-base1.0-0
# JetPack comes with an OpenCV of its own, whose headers Ubuntu's packages would overwrite.
JETPACK_OPENCV = $(and $(wildcard /etc/nv_tegra_release),$(wildcard /usr/include/opencv4/opencv2/stitching.hpp))
CAPTURE_PACKAGES = g++ $(filter-out $(if $(JETPACK_OPENCV),$(OPENCV_PACKAGES)),$(CAPTURE_LIBRARIES)) \
	gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-libav
