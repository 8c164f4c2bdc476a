package models

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"lintel/face"
	"lintel/inference/convert"
)

//go:embed calibration.json
var calibrationFile []byte

// calibrated is one network's entry in calibration.json.
type calibrated struct {
	Weights  string              `json:"weights"`
	Pictures int                 `json:"pictures"`
	Ranges   convert.Calibration `json:"ranges"`
}

func storedCalibrations() (all map[ID]calibrated, err error) {
	if err := json.Unmarshal(calibrationFile, &all); err != nil {
		return nil, fmt.Errorf("read calibration.json: %w", err)
	}
	return all, nil
}

func convertFull(id ID, network convert.Network) ([]byte, error) {
	all, err := storedCalibrations()
	if err != nil {
		return nil, err
	}
	if all[id].Weights != Weights(id) {
		return nil, fmt.Errorf("%s has no calibration for these weights; use the dynamic form, or run lintel calibrate and rebuild", id)
	}
	return network.Full(all[id].Ranges)
}

// Calibrate returns new content for calibration.json, from pictures that are
// ready for each network. A network that is not among them keeps its entry.
func (l *Library) Calibrate(ctx context.Context, samples map[ID][]face.Image) ([]byte, error) {
	all, err := storedCalibrations()
	if err != nil {
		return nil, err
	}
	for id, pictures := range samples {
		network, err := l.read(ctx, id)
		if err != nil {
			return nil, err
		}
		ranges, err := network.Calibrate(ctx, l.runtime, pictures)
		if err != nil {
			return nil, fmt.Errorf("calibrate %s: %w", id, err)
		}
		all[id] = calibrated{Weights: Weights(id), Pictures: len(pictures), Ranges: ranges}
	}
	content, err := json.MarshalIndent(all, "", "\t")
	return append(content, '\n'), err
}
