package mqtt

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/secret"
)

func TestAddresses(t *testing.T) {
	for address, want := range map[string][3]string{
		"mqtt://hub":                  {"mqtt://hub:1883"},
		"MQTTS://hub/":                {"mqtts://hub:8883/"},
		"tcp://hub":                   {"mqtt://hub:1883"},
		"ssl://ada:pw@hub":            {"mqtts://hub:8883", "ada", "pw"},
		"tls://hub:8884":              {"mqtts://hub:8884"},
		"ws://hub/mqtt":               {"ws://hub:80/mqtt"},
		"wss://[::1]":                 {"wss://[::1]:443"},
		"mqtt://ada@hub:1884":         {"mqtt://hub:1884", "ada"},
		"mqtt://ada:p%40ss@hub":       {"mqtt://hub:1883", "ada", "p@ss"},
		"mqtt://a@b.c:1@/#?^ :%z@hub": {"mqtt://hub:1883", "a@b.c", "1@/#?^ :%z"},
	} {
		e, err := Options{URL: secret.New(address), Device: "hall"}.endpoint()
		require.NoError(t, err, address)
		require.Equal(t, want, [3]string{e.url.String(), e.user, e.password.Reveal()})
	}
}

func TestAnyPasswordSurvivesTheAddress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.String().Draw(t, "password")
		forms := []string{url.PathEscape(password)}
		if !strings.Contains(password, "%") {
			forms = append(forms, password)
		}
		for _, form := range forms {
			e, err := parseURL(secret.New("mqtt://ada:" + form + "@hub"))
			require.NoError(t, err)
			require.Equal(t, password, e.password.Reveal())
			require.Equal(t, "mqtt://hub:1883", e.url.String())
		}
	})
}

func TestBadOptionsAreExplainedWithoutThePassword(t *testing.T) {
	plain, encrypted := secret.New("mqtt://ada:hunter2@hub"), secret.New("mqtts://ada:hunter2@hub")
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{}, "must begin with"},
		{Options{URL: secret.New("ada:hunter2@hub")}, "must begin with"},
		{Options{URL: secret.New("mqtt://ada:hunter2")}, "must look like"},
		{Options{URL: secret.New("mqtt://ada:hunter2@")}, "must look like"},
		{Options{URL: secret.New("mqtt://hub:70000")}, "port"},
		{Options{URL: secret.New("mqtt://hub/hunter2")}, "ends with its host"},
		{Options{URL: secret.New("mqtt://:hunter2@hub")}, "user name"},
		{Options{URL: plain, CA: "ca.pem"}, "use mqtts://"},
		{Options{URL: encrypted, CA: "absent.pem"}, "absent.pem"},
		{Options{URL: encrypted, CA: "options.go"}, "PEM"},
		{Options{URL: encrypted, Cert: "a.pem"}, "both or neither"},
		{Options{URL: encrypted, Cert: "options.go", Key: "options.go"}, "client certificate"},
		{Options{URL: plain}, "device name"},
		{Options{URL: plain, Device: "a/b"}, "device name"},
		{Options{URL: plain, Device: "#"}, "device name"},
		{Options{URL: plain, Device: "a\x00"}, "device name"},
	} {
		err := c.options.Validate()
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
