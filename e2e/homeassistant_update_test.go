//go:build homeassistant

package e2e

import (
	"testing"

	"lintel/testkit/mqtttest"
)

func TestHomeAssistantInstallsAnUpdate(t *testing.T) {
	in, broker := install(t), mqtttest.StartMosquitto(t, mqtttest.Config{})
	in.allow(60, "mqtt: {url: '"+broker.URL()+"'}")
	in.shell("mv %q feed; mkdir ha; : >ha/configuration.yaml", in.bundle(goodVersion, in.build(goodVersion), program+"-capture"))
	in.boot()
	h := in.startHomeAssistant(broker.Client())
	h.awaitState("update.hall_software", "on")
	h.call("update.install", "update.hall_software")
	in.runs(goodVersion)
	h.awaitState("update.hall_software", "off")
	h.stop()
}
