// Package boardtest stands in for a Raspberry Pi or a Jetson: what its kernel
// shows in /sys and /dev, and the GStreamer elements of its video hardware.
package boardtest

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

// Tree is a board's root file system.
type Tree struct{ fstest.MapFS }

// The places of the boards' camera sockets in their device trees.
const (
	Pi4Socket     = "/base/soc/i2c0mux/i2c@1"
	Pi5Socket0    = "/base/axi/pcie@1000120000/rp1/i2c@88000"
	Pi5Socket1    = "/base/axi/pcie@1000120000/rp1/i2c@80000"
	JetsonSocket0 = "/base/bus@0/cam_i2cmux/i2c@0"
	JetsonSocket1 = "/base/bus@0/cam_i2cmux/i2c@1"
)

// Pi4 has a decoder and an encoder.
func Pi4() Tree {
	return named("Raspberry Pi 4 Model B Rev 1.5", "raspberrypi,4-model-b\x00brcm,bcm2711").
		Video(0, "unicam-image").Video(10, "bcm2835-codec-decode").Video(11, "bcm2835-codec-encode").Video(13, "bcm2835-isp-output0")
}

// Pi5 has no hardware for H.264.
func Pi5() Tree {
	t := named("Raspberry Pi 5 Model B Rev 1.0", "raspberrypi,5-model-b\x00brcm,bcm2712").
		Video(0, "rp1-cfe-csi2_ch0").Video(19, "rpi-hevc-dec").Video(20, "pispbe-input")
	return t.subdevice("csi2", "1f00110000.csi", "/base/axi/pcie@1000120000/rp1/csi@110000", "port")
}

// Jetson is an Orin of the given module: "Nano" or "NX".
func Jetson(module string) Tree {
	return named("NVIDIA Jetson Orin "+module+" Engineering Reference Developer Kit", "nvidia,p3768-0000+p3767-0005\x00nvidia,tegra234").
		Video(0, "vi-output, imx219 9-0010")
}

func named(model, compatible string) Tree {
	return Tree{fstest.MapFS{}}.Set("sys/firmware/devicetree/base/model", model+"\x00").Set("sys/firmware/devicetree/base/compatible", compatible+"\x00")
}

// Set writes a file.
func (t Tree) Set(name, content string) Tree {
	t.MapFS[name] = &fstest.MapFile{Data: []byte(content)}
	return t
}

// Link makes a relative symbolic link, as the kernel and udev do.
func (t Tree) Link(name, target string) Tree {
	t.MapFS[name] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(strings.Repeat("../", strings.Count(name, "/")) + target)}
	return t
}

// Video adds a /dev/video node that is part of the board.
func (t Tree) Video(number int, name string) Tree {
	return t.node(fmt.Sprint("video", number), name, 0, fmt.Sprint("sys/devices/platform/engine", number), "platform")
}

// Sensor plugs in a CSI camera, with the motor of its lens.
func (t Tree) Sensor(socket, model string) Tree {
	bus := len(t.MapFS)
	t.subdevice(fmt.Sprintf("dw9807 %d-000c", bus), fmt.Sprintf("%d-000c", bus), socket+"/dw9817@c", "name")
	return t.subdevice(fmt.Sprintf("%s %d-0010", model, bus), fmt.Sprintf("%d-0010", bus), socket+"/"+model+"@10", "port")
}

// Webcam plugs in a USB camera, which takes this number and the next.
func (t Tree) Webcam(number int, model string, socket int) Tree {
	for index := range 2 {
		node := fmt.Sprint("video", number+index)
		t.node(node, model, index, fmt.Sprintf("sys/devices/usb1/1-%d:1.0", socket), "usb")
		t.Link(fmt.Sprintf("dev/v4l/by-id/usb-%s-video-index%d", strings.ReplaceAll(model, " ", "_"), index), "dev/"+node)
		t.Link(fmt.Sprintf("dev/v4l/by-path/platform-xhci-usb-0:%d:1.0-video-index%d", socket, index), "dev/"+node)
	}
	return t
}

func (t Tree) subdevice(name, address, node, child string) Tree {
	device := "sys/devices/platform/" + address
	t.Set(path.Join("sys/firmware/devicetree", node, child), "").Link(device+"/of_node", "sys/firmware/devicetree"+node)
	return t.node(fmt.Sprint("v4l-subdev", len(t.MapFS)), name, 0, device, "i2c")
}

func (t Tree) node(node, name string, index int, device, bus string) Tree {
	folder := device + "/video4linux/" + node
	return t.Set("dev/"+node, "").Set(folder+"/name", name+"\n").Set(folder+"/index", fmt.Sprintln(index)).
		Link(folder+"/device", device).Link(device+"/subsystem", "sys/bus/"+bus).Link("sys/class/video4linux/"+node, folder)
}
