package api

import (
	"context"

	"lintel/agent/auth"
)

// The operations on other devices' logins at the embedded broker. They are not offered over HTTP.
var (
	AddBrokerDevice    = operation("add-broker-device", auth.Admin, (*Service).addBrokerDevice)
	RemoveBrokerDevice = operation("remove-broker-device", auth.Admin, (*Service).removeBrokerDevice)
)

// BrokerLogin is a new login, whose password is told this once.
type BrokerLogin struct{ User, Password string }

func (s *Service) addBrokerDevice(ctx context.Context, name string) (BrokerLogin, error) {
	c, err := s.Config.EmbeddedBroker().AddDevice(name)
	return BrokerLogin{c.User, c.Password.Reveal()}, s.record(ctx, err, "broker.add", name)
}

func (s *Service) removeBrokerDevice(ctx context.Context, name string) (None, error) {
	return None{}, s.record(ctx, s.Config.EmbeddedBroker().RemoveDevice(name), "broker.remove", name)
}
