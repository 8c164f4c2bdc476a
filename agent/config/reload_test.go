package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReloadNamesWhatItCannotTake(t *testing.T) {
	read := func(text string) Config {
		c, err := parse(text)
		require.NoError(t, err)
		return c
	}
	const common = "time_zone: Europe/Berlin\nmqtt: {url: 'mqtt://u:p@localhost'}\n"
	_, needRestart := read(common).Reloaded(read(common))
	require.Empty(t, needRestart)

	c, needRestart := read(common).Reloaded(read(common + "device: other\ncameras: [{url: usb:0}]\nrecognition: {security: strict, detector: yunet}"))
	require.Equal(t, []string{"device", "recognition.detector"}, needRestart)
	require.Equal(t, Default().Device, c.Device)
	require.EqualValues(t, "faceboxes", c.Recognition.Detector)
	require.EqualValues(t, "strict", c.Recognition.Security)
	require.Len(t, c.Cameras, 1)
}
