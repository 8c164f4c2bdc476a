package board

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const videoClass = "sys/class/video4linux"

var (
	i2cAddress = regexp.MustCompile(`^\d+-[0-9a-f]{4}$`)
	// What the drivers of a Pi 4, a Pi 5 and a Jetson call their nodes.
	csiReceiver = regexp.MustCompile(`^(unicam|rp1-cfe|vi-output)`)
	videoEngine = regexp.MustCompile(`^(bcm2835-(codec|isp)|pispbe|rpivid|rpi-hevc)`)
)

// Sensor is a camera on a ribbon cable.
type Sensor struct {
	Model string
	// Node is its path in the device tree, by which libcamera knows it.
	Node string
}

// Socket names the sensor by where it is plugged in. The rest of its path changes with the kernel.
func (s Sensor) Socket() string {
	return path.Join(path.Base(path.Dir(s.Node)), path.Base(s.Node))
}

// Sensors lists the CSI cameras in the order in which the board's own tools
// number them. root is the file system at /.
func Sensors(root fs.FS) (sensors []Sensor) {
	parts, _ := fs.Glob(root, videoClass+"/v4l-subdev*")
	for _, part := range parts {
		_, node, described := strings.Cut(link(root, part+"/device/of_node"), "firmware/devicetree")
		// A lens is on the I2C bus too, but has no port for pictures.
		ports, _ := fs.Glob(root, part+"/device/of_node/port*")
		if described && len(ports) > 0 && i2cAddress.MatchString(path.Base(link(root, part+"/device"))) {
			model, _, _ := strings.Cut(text(root, part+"/name"), " ")
			sensors = append(sensors, Sensor{Model: model, Node: node})
		}
	}
	slices.SortFunc(sensors, func(a, b Sensor) int { return cmp.Compare(a.Node, b.Node) })
	if !IsJetson(root) {
		slices.Reverse(sensors)
	}
	return slices.Compact(sensors)
}

// Webcam is a USB camera.
type Webcam struct {
	Model string
	// Number is that of its /dev/video node, which may change at any start.
	Number int
	// Path is a name that lasts, if udev has made one.
	Path string
}

// Webcams lists the USB cameras, without opening any.
func Webcams(root fs.FS) (webcams []Webcam) {
	nodes, _ := fs.Glob(root, videoClass+"/video*")
	models := map[string]int{}
	for _, node := range nodes {
		number, err := strconv.Atoi(strings.TrimPrefix(path.Base(node), "video"))
		// A camera's second node carries no pictures.
		if err == nil && text(root, node+"/index") == "0" && path.Base(link(root, node+"/device/subsystem")) == "usb" {
			model := text(root, node+"/name")
			webcams = append(webcams, Webcam{Model: model, Number: number})
			models[model]++
		}
	}
	for i, w := range webcams {
		webcams[i].Path = alias(root, "dev/v4l/by-path", w.Number)
		// Twins often share a serial number, so only their sockets tell them apart.
		if models[w.Model] == 1 {
			webcams[i].Path = cmp.Or(alias(root, "dev/v4l/by-id", w.Number), webcams[i].Path)
		}
	}
	slices.SortFunc(webcams, func(a, b Webcam) int { return a.Number - b.Number })
	return webcams
}

func alias(root fs.FS, folder string, number int) string {
	names, _ := fs.Glob(root, folder+"/*")
	for _, name := range names {
		if path.Base(link(root, name)) == "video"+strconv.Itoa(number) {
			return "/" + name
		}
	}
	return ""
}

// IsReceiver reports whether a device, such as /dev/video0, gives a CSI sensor's raw data.
func IsReceiver(root fs.FS, device string) bool { return csiReceiver.MatchString(nameOf(root, device)) }

// IsVideoEngine reports whether a device is one of the board's codecs or scalers.
func IsVideoEngine(root fs.FS, device string) bool {
	return videoEngine.MatchString(nameOf(root, device))
}

func nameOf(root fs.FS, device string) string {
	node := cmp.Or(link(root, strings.TrimPrefix(path.Clean(device), "/")), device)
	return text(root, path.Join(videoClass, path.Base(node), "name"))
}

// HasVideoDevice reports whether a driver offers a /dev/video node of this name.
func HasVideoDevice(root fs.FS, name string) bool {
	names, _ := fs.Glob(root, videoClass+"/video*/name")
	return slices.ContainsFunc(names, func(file string) bool { return text(root, file) == name })
}

// IsJetson reports whether the board is one of NVIDIA's.
func IsJetson(root fs.FS) bool {
	return strings.Contains(text(root, "sys/firmware/devicetree/base/compatible"), "nvidia,tegra")
}

// IsOrinNano tells the one Jetson that has no video encoder.
func IsOrinNano(root fs.FS) bool {
	return strings.Contains(text(root, "sys/firmware/devicetree/base/model"), "Orin Nano")
}

func link(root fs.FS, name string) string {
	target, _ := fs.ReadLink(root, name)
	return target
}
