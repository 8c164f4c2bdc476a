package config

import "lintel/agent/mqtt/broker"

// EmbeddedBroker is the settings as package broker takes them.
func (c Config) EmbeddedBroker() broker.Options {
	return broker.Options{Listen: c.Broker.Listen, Plain: c.Broker.Plain, Device: c.Device, DataDir: string(c.DataDir)}
}
