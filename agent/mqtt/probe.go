package mqtt

import (
	"context"
	"crypto/rand"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// Probe signs in to the broker and leaves. It has a client id of its own, no
// will and nothing to say, so a daemon's session and status stay as they are.
func Probe(ctx context.Context, o Options) error {
	to, err := o.endpoint()
	if err != nil {
		return err
	}
	socket, err := dial(ctx, to)
	if err != nil {
		return explain(to, err)
	}
	defer socket.Close()
	client := paho.NewClient(optionsOver(socket, to).SetClientID("lintel-probe-" + rand.Text()[:8]))
	token := client.Connect()
	if token.Wait(); token.Error() != nil {
		return explain(to, token.Error())
	}
	client.Disconnect(disconnectMillis)
	return nil
}
