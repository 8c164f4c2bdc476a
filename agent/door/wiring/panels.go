package wiring

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"lintel/agent/access"
	"lintel/firmware/osdp"
	"lintel/firmware/wiegand"
)

// Verdict is what a panel made of a card, where it says.
type Verdict = osdp.Verdict

// panel takes a person's card, and decides by itself. An error means that it did not get the card.
type panel func(ctx context.Context, card access.Card) (Verdict, error)

func wiegandOut(out wiegand.Out) spec {
	if out.IsZero() {
		return spec{}
	}
	return spec{name: "wiegand_out", settings: fmt.Sprintf("%#v", out), claim: func(report func(error)) (claimed, error) {
		writer, err := wiegand.OpenWriter(out)
		if err != nil {
			return claimed{}, err
		}
		mishap, stop := passing(report)
		present := func(_ context.Context, card access.Card) (Verdict, error) {
			_, err := writer.Send(card)
			if mishap(err); errors.Is(err, wiegand.ErrMissed) {
				err = nil // It went, and most panels will have read it.
			}
			return osdp.Unknown, err
		}
		return claimed{panel: present, run: func(ctx context.Context) error {
			<-ctx.Done()
			defer stop()
			return writer.Close()
		}}, nil
	}}
}

// osdpReader tells its panel of tampering.
type osdpReader struct{ *osdp.Reader }

func (r osdpReader) Drive(d Demand) { r.SetTamper(d.Tamper) }

func (h *Harness) osdp(door string, s osdp.Settings) spec {
	if s.Port == "" {
		return spec{}
	}
	return spec{name: "osdp", settings: fmt.Sprintf("%+v %q", s, s.Key.Reveal()), claim: func(report func(error)) (claimed, error) {
		reader := osdp.New(s, osdp.Options{
			Name: h.site.Device + "/" + door, File: filepath.Join(h.site.DataDir, "osdp", door+".json"), Report: report, Log: h.site.Log,
		})
		present := func(ctx context.Context, card access.Card) (Verdict, error) { return reader.Send(ctx, card) }
		return claimed{output: osdpReader{reader}, panel: present, run: func(ctx context.Context) error {
			reader.Run(ctx)
			return nil
		}}, nil
	}}
}
