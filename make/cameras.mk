# The stand-ins for the boards' video hardware, and the real libcamera plugin.
TEST_PACKAGES += libgstreamer1.0-dev gstreamer1.0-plugins-ugly gstreamer1.0-libcamera
