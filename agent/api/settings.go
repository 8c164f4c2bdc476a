package api

import (
	"context"
	"errors"
	"fmt"

	"lintel/agent/auth"
	"lintel/agent/refusal"
)

const strangerCrops = "stranger_crops"

// The operations on the settings.
var (
	GetSettings    = operation("settings", auth.Viewer, (*Service).getSettings)
	ChangeSettings = operation("change-settings", auth.Admin, (*Service).changeSettings)
)

// Settings are those that the console edits.
type Settings struct {
	StrangerCrops bool `json:"stranger_crops"`
	// Locked lists the keys that the file sets.
	Locked []string `json:"locked"`
}

// SettingsEdit sets the keys that are not nil.
type SettingsEdit struct {
	StrangerCrops *bool `json:"stranger_crops"`
}

// ApplySettings puts the settings into effect. Any that cannot be read is off.
func (s *Service) ApplySettings() error {
	settings, err := s.readSettings()
	return errors.Join(err, s.Crops.AllowStrangers(settings.StrangerCrops))
}

func (s *Service) readSettings() (Settings, error) {
	if file := s.Config.Console; file.Sets(strangerCrops) {
		return Settings{file.StrangerCrops, []string{strangerCrops}}, nil
	}
	stored, err := s.settings.All()
	return Settings{stored[strangerCrops], []string{}}, err
}

func (s *Service) getSettings(context.Context, None) (Settings, error) { return s.readSettings() }

func (s *Service) changeSettings(ctx context.Context, e SettingsEdit) (Settings, error) {
	s.setting.Lock()
	defer s.setting.Unlock()
	settings, err := s.readSettings()
	switch {
	case e.StrangerCrops == nil || err == nil && *e.StrangerCrops == settings.StrangerCrops:
		return settings, err
	case len(settings.Locked) > 0:
		return settings, refusal.Conflict.Errorf("console.%s is set in the configuration file; change it there", strangerCrops)
	}
	settings.StrangerCrops = *e.StrangerCrops
	err = s.settings.Put(strangerCrops, settings.StrangerCrops)
	if err := s.record(ctx, err, "settings.change", fmt.Sprint(strangerCrops, " ", settings.StrangerCrops)); err != nil {
		return settings, err
	}
	return settings, s.ApplySettings()
}
