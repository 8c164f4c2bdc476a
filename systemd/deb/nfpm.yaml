# make/deb.mk sets the variables.
name: lintel
arch: ${DEB_ARCH}
version: ${DEB_VERSION}
version_schema: none
section: video
priority: optional
maintainer: Lintel
license: Apache-2.0
description: |
  face recognition for doors
  Lintel watches cameras, checks that a face is alive and enrolled, and says
  over MQTT who is there. It fetches the networks' weights from their authors.
depends:
  - libc6 (>= ${DEB_GLIBC})
  - libstdc++6 (>= 12)
  - ${DEB_LIBRARIES}
  - gstreamer1.0-plugins-base
  - gstreamer1.0-plugins-good
  - gstreamer1.0-libav
  - ca-certificates
  - tzdata
  - systemd-standalone-sysusers | systemd | systemd-sysusers
recommends:
  - gstreamer1.0-libcamera
  - libcamera-ipa
suggests:
  - gstreamer1.0-plugins-bad
  - mesa-vulkan-drivers
contents:
  - {src: '${DEB_TREE}/usr', dst: /usr, type: tree, expand: true}
scripts:
  postinstall: systemd/deb/postinst
  preremove: systemd/deb/prerm
  postremove: systemd/deb/postrm
deb:
  compression: zstd
