package capture

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"lintel/capture/wire"
	"lintel/firmware/board"
)

const (
	// The sensor runs at 30 frames a second, which keeps each exposure short.
	// Recognition examines 15, so the rest are dropped before they cost anything.
	sensorMode = "format=NV12,width=1280,height=720,framerate=30/1"
	halfRate   = " ! videorate drop-only=true max-rate=15"

	libcameraSource = `libcamerasrc camera-name="%s" ! video/x-raw,colorimetry=bt709,` + sensorMode + halfRate
	argusSource     = "nvarguscamerasrc sensor-id=%d ! video/x-raw(memory:NVMM)," + sensorMode + fromNVMM + halfRate
)

// Attached is a camera that is plugged into this machine.
type Attached struct {
	// Kind is usb or csi.
	Kind  string `json:"kind"`
	Model string `json:"model"`
	// URL goes on naming this camera when others come and go, if anything does.
	URL string `json:"url"`
	// Short names it by its number.
	Short string `json:"short"`
}

// List finds the USB and CSI cameras under root, the file system at /. It opens none.
func List(root fs.FS) (all []Attached) {
	for number, sensor := range board.Sensors(root) {
		all = append(all, Attached{Kind: "csi", Model: sensor.Model, URL: csiPrefix + sensor.Socket(), Short: csiPrefix + strconv.Itoa(number)})
	}
	for _, webcam := range board.Webcams(root) {
		short := usbPrefix + strconv.Itoa(webcam.Number)
		all = append(all, Attached{Kind: "usb", Model: webcam.Model, URL: cmp.Or(webcam.Path, short), Short: short})
	}
	return all
}

// locate fits a job to what is plugged in now.
func locate(job wire.Job, root fs.FS) (_ wire.Job, err error) {
	switch {
	case job.Kind == wire.Clip || job.Kind == wire.Loop:
		err = checkFile(job.Target)
	case job.Kind == wire.CSI:
		job.Target, err = sensorPipeline(job.Target, root)
	case job.Kind == wire.Device && board.IsReceiver(root, job.Target):
		err = &wire.Fault{Step: wire.Address, Cause: "this device is the raw receiver of the board's camera socket, and gives no usable picture; " +
			"use csi:0, or a URL that `lintel cameras` lists"}
	case job.Kind == wire.Device && board.IsVideoEngine(root, job.Target):
		err = &wire.Fault{Step: wire.Address, Cause: "this device is part of the board's video engine, and no camera; use a URL that `lintel cameras` lists"}
	}
	return job, err
}

// sensorPipeline takes a sensor's number or socket.
func sensorPipeline(wanted string, root fs.FS) (string, error) {
	sensors := board.Sensors(root)
	number, err := strconv.Atoi(wanted)
	if err != nil {
		number = slices.IndexFunc(sensors, func(s board.Sensor) bool { return s.Socket() == wanted })
	}
	switch {
	case len(sensors) == 0:
		return "", &wire.Fault{Step: wire.Address, Cause: "no CSI camera is detected; " + CSIAdvice(root)}
	case number < 0 || number >= len(sensors):
		return "", &wire.Fault{Step: wire.Address, Cause: "there is no such CSI camera; check its ribbon cable, and see `lintel cameras`"}
	case board.IsJetson(root):
		return fmt.Sprintf(argusSource, number), nil
	}
	// Left to choose, libcamera might take a USB camera.
	return fmt.Sprintf(libcameraSource, sensors[number].Node), nil
}

// CSIAdvice says how to make the board detect a camera on a ribbon cable.
func CSIAdvice(root fs.FS) string {
	const cable = "switch the board off and check which way round the ribbon cable is, and "
	if board.IsJetson(root) {
		return cable + "choose the sensor with /opt/nvidia/jetson-io/jetson-io.py"
	}
	return cable + "on a Raspberry Pi set camera_auto_detect=1, or the sensor's dtoverlay, in /boot/firmware/config.txt"
}
