package agent

import (
	"context"

	"lintel/agent/fleet"
	"lintel/agent/mqtt"
	"lintel/agent/site"
	"lintel/face"
	"lintel/inference"
)

// startFleet keeps in step with the site, if there is one, through the broker of the events.
func (d *Daemon) startFleet(running *stack, broker mqtt.Options) {
	running.start(d.Service.Fleet.Start(site.Daemon{
		Dial: fleet.Over(broker), Model: d.Embedder, Embed: d.embedCrop,
		RecheckDoors: d.doors.Recheck, SetPlace: d.Service.Retention.SetPlace, Reporter: d.health.Reporter,
	}))
}

// embedCrop uses the uploads' engine, so that no camera waits.
func (d *Daemon) embedCrop(ctx context.Context, crop face.Image) (embedding face.Embedding, err error) {
	err = d.Service.Photos.Do(ctx, func(engine *inference.Engine) error {
		sample, _, err := engine.EmbedCrop(crop)
		embedding = sample.Embedding
		return err
	})
	return embedding, err
}
