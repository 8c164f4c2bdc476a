package relaytest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/icholy/digest"
	"github.com/stretchr/testify/require"

	"lintel/firmware/relay"
	"lintel/testkit/mqtttest"
)

func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	if r.deaf {
		r.mu.Unlock()
		<-request.Context().Done()
		return
	}
	defer r.mu.Unlock()
	if !r.admit(w, request) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var reply string
	switch query := request.URL.Query(); string(r.kind) + " " + request.Method + " " + request.URL.Path {
	case "shelly POST /rpc":
		_, reply = r.shelly(body)
	case "shelly-gen1 GET /relay/0":
		reply = r.shellyGen1(query)
	case "esphome POST /number/unlock/set":
		r.esphome(query.Get("value"))
	case "tasmota GET /cm":
		command, argument, _ := strings.Cut(query.Get("cmnd"), " ")
		reply = r.tasmota(command, argument)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	fmt.Fprint(w, reply)
}

func (r *Relay) admit(w http.ResponseWriter, request *http.Request) bool {
	user, password, basic := request.BasicAuth()
	switch {
	case r.password == "":
		return true
	case r.kind != relay.Shelly:
		w.Header().Set("WWW-Authenticate", `Basic realm="Login Required"`)
		return user == "admin" && password == r.password
	case basic:
		r.tb.Error("a Shelly's password crossed the network")
	}
	w.Header().Set("WWW-Authenticate", `Digest qop="auth", realm="shelly1g3-0", nonce="60dc59c6", algorithm=SHA-256`)
	hash := func(parts ...string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, ":"))))
	}
	given, err := digest.ParseCredentials(request.Header.Get("Authorization"))
	return err == nil && given.Response == hash(hash("admin", "shelly1g3-0", r.password),
		"60dc59c6", fmt.Sprintf("%08x", given.Nc), given.Cnonce, "auth", hash(request.Method, request.RequestURI))
}

// Join connects it to a broker too, under its own topic.
func (r *Relay) Join(broker mqtttest.Client, topic string) {
	client := paho.NewClient(broker.Options(r.tb))
	require.NoError(r.tb, mqtttest.Await(client.Connect()))
	r.tb.Cleanup(func() { client.Disconnect(0) })
	filter := map[relay.Kind]string{relay.Shelly: topic + "/rpc", relay.ESPHome: topic + "/number/unlock/command", relay.Tasmota: "cmnd/" + topic + "/#"}[r.kind]
	require.NoError(r.tb, mqtttest.Await(client.Subscribe(filter, 1, func(_ paho.Client, m paho.Message) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if m.Qos() > 0 || m.Retained() {
			r.tb.Error("a broker could have kept this command")
		}
		switch {
		case r.deaf:
		case r.kind == relay.Shelly:
			source, reply := r.shelly(m.Payload())
			client.Publish(source+"/rpc", 0, false, reply)
		case r.kind == relay.ESPHome:
			client.Publish(topic+"/number/unlock/state", 0, true, r.esphome(string(m.Payload())))
		case r.kind == relay.Tasmota:
			client.Publish("stat/"+topic+"/RESULT", 0, false, r.tasmota(path.Base(m.Topic()), string(m.Payload())))
		}
	})))
}
