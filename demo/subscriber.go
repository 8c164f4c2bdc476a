package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"lintel/agent/api"
	"lintel/agent/event"
)

// patience allows a slow board several showings of the film.
const patience = 2 * time.Minute

// listen prints the broker's messages until each of the cast has had an answer.
func listen(ctx context.Context, d demo) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("not everyone in the clips was recognised in time"))
	defer cancel()
	client, err := connect(ctx, d)
	if err != nil {
		return err
	}
	defer client.Disconnect(100)

	messages := make(chan paho.Message)
	subscribed := client.Subscribe("lintel/#", 1, func(_ paho.Client, m paho.Message) {
		select {
		case messages <- m:
		case <-ctx.Done():
		}
	})
	awaited := map[string]bool{}
	for _, a := range cast {
		awaited[a.name] = true
	}
	for len(awaited) > 0 {
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), subscribed.Error())
		case m := <-messages:
			fmt.Printf("\n%s\n  %s\n", m.Topic(), m.Payload())
			var e event.Event
			_ = json.Unmarshal(m.Payload(), &e) // the status is no event
			switch e.Type {
			case event.Match:
				delete(awaited, e.Person.Name)
			case event.Unknown:
				delete(awaited, "")
			}
		}
	}
	return nil
}

// connect signs in to the embedded broker as a user would, with what `lintel broker` shows.
func connect(ctx context.Context, d demo) (paho.Client, error) {
	for {
		if _, err := api.Dial(ctx, d.path("data")); err == nil {
			break
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	var broker struct{ Host, Port, User, Password string }
	if err := d.ask(ctx, "broker", &broker); err != nil {
		return nil, err
	}
	client := paho.NewClient(paho.NewClientOptions().
		AddBroker("tcp://" + net.JoinHostPort(broker.Host, broker.Port)).SetUsername(broker.User).SetPassword(broker.Password))
	connected := client.Connect()
	connected.Wait()
	return client, connected.Error()
}
