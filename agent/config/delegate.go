package config

import "lintel/inference/delegate"

// DelegateSpec is the settings as package delegate takes them.
func (c Config) DelegateSpec() delegate.Spec {
	return delegate.Spec{Name: c.Delegate, Options: c.DelegateOptions, Models: string(c.DelegateModels)}
}
