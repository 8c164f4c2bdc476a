package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lintel/agent/api"
	"lintel/agent/cameras"
	"lintel/capture"
	"lintel/face"
	"lintel/inference"
)

// Frames a second. A match takes several looks, which a visitor must stand through.
const leastRate, ampleRate = 3, 8

// sight is what a camera gave while it was watched.
type sight struct {
	api.Camera
	picture face.Image
	rate    float64
	err     error
}

func (v *visit) cameras(ctx context.Context, engine *inference.Engine) (findings []Finding) {
	var sights []*sight
	var watching sync.WaitGroup
	watch := func(c api.Camera, how func(*sight) error) {
		s := &sight{Camera: c}
		sights = append(sights, s)
		watching.Go(func() { s.err = how(s) })
	}
	if v.daemon == nil {
		for _, c := range v.client.Local.Cameras.All() {
			watch(api.Describe(c), func(s *sight) error { return v.watchAlone(ctx, c, s) })
		}
	} else {
		list, err := ask(ctx, v, api.ListCameras, api.None{})
		if err != nil {
			return []Finding{check{name: "camera"}.failed(err.Error(), seeLog)}
		}
		for _, c := range list.Cameras {
			watch(c, func(s *sight) error { return v.watchByDaemon(ctx, s) })
		}
	}
	watching.Wait()
	if len(sights) == 0 {
		return []Finding{check{name: "camera"}.found(Warning, "add one in the console or the configuration; `lintel cameras` lists those that are plugged in", "there is none")}
	}
	for _, s := range sights {
		s.MinFace = cmp.Or(s.MinFace, v.Config.Recognition.MinFace)
		if findings = append(findings, s.judgeFlow()); s.err == nil {
			findings = append(findings, s.judgePicture(engine)...)
		}
	}
	return findings
}

func (v *visit) watchAlone(ctx context.Context, settings cameras.Camera, s *sight) error {
	ctx, stop := context.WithCancelCause(ctx)
	camera := capture.NewCamera(settings.Source(), capture.Options{Log: v.Log, OnHealth: stop, StartTimeout: 15 * time.Second})
	var running sync.WaitGroup
	running.Go(func() { stop(camera.Run(ctx)) })
	defer func() {
		stop(nil)
		running.Wait()
		_, _ = camera.Next(ctx) // frees the last frame
	}()
	first, err := camera.Next(ctx)
	for frame := first; err == nil; frame, err = camera.Next(ctx) {
		if took := frame.Time.Sub(first.Time); took >= observation {
			s.picture, s.rate, s.Hardware = frame.Image, float64(frame.Index-first.Index)/took.Seconds(), camera.Stats().Hardware
			s.picture.Pix = slices.Clone(frame.Pix)
			return nil
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (v *visit) watchByDaemon(ctx context.Context, s *sight) error {
	if s.Fault != "" {
		return errors.New(s.Fault)
	}
	first, err := ask(ctx, v, api.GetPicture, s.Name)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(observation):
	}
	last, err := ask(ctx, v, api.GetPicture, s.Name)
	if took := last.Time.Sub(first.Time); took > 0 {
		s.picture, s.rate = last.Image, float64(last.Index-first.Index)/took.Seconds()
	} else if err == nil {
		err = capture.ErrNoFrame
	}
	return err
}

func (s *sight) judgeFlow() Finding {
	c := check{"camera", s.Name}
	if s.err != nil {
		return c.failed(s.URL+": "+s.err.Error(), "check its address, its power and its cable")
	}
	const remedy = "raise its frame rate, light the door so that it need not expose for long, or use a smaller stream"
	detail := fmt.Sprintf("%s gives %dx%d at %.1f frames a second", s.URL, s.picture.Width, s.picture.Height, s.rate)
	if s.Hardware {
		detail += ", decoded by hardware"
	}
	switch {
	case s.rate < leastRate:
		return c.found(Failed, remedy, "%s, and %d are needed", detail, leastRate)
	case s.rate < ampleRate:
		return c.found(Warning, remedy, "%s, so visitors will wait", detail)
	}
	return c.ok("%s", detail)
}
