package doctor

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"lintel/agent/updates"
	"lintel/inference"
	"lintel/inference/delegate"
	"lintel/inference/models"
)

// networks returns an engine on the CPU, if one works.
func (v *visit) networks(ctx context.Context) (*inference.Engine, []Finding) {
	const setUp = "run `lintel setup` with a network, or with LINTEL_MIRROR set to a folder from `lintel setup --offline`"
	loads, networks, delegates := check{name: "runtime"}, check{name: "models"}, check{name: "delegate"}
	library, err := v.Library(ctx)
	if library == nil {
		return nil, []Finding{loads.failed(err.Error(), setUp), networks.skipped("they need the runtime"), delegates.skipped("it needs the runtime")}
	}
	loaded := loads.ok("LiteRT %s on %s", models.RuntimeVersion, runtime.GOARCH)
	engine := inference.NewEngine(ctx, library, inference.Options{Detector: v.Config.Recognition.Detector})
	if err == nil {
		err = updates.Exercise(engine)
	}
	if err != nil {
		engine.Close()
		return nil, []Finding{loaded, networks.failed(err.Error(), setUp), delegates.skipped("it needs the models")}
	}
	return engine, []Finding{
		loaded, networks.ok("%d networks are intact, and find a drawn face; the embedder is %s", len(library.Networks()), library.Embedder().ID),
		v.delegate(ctx, library),
	}
}

func (v *visit) delegate(ctx context.Context, library *models.Library) Finding {
	c := check{name: "delegate"}
	var placements []delegate.Placement
	fault := v.fault(c.name)
	if v.daemon != nil {
		placements = v.daemon.Networks
	} else {
		runner := delegate.NewRunner(ctx, library, delegate.Options{Spec: v.Config.DelegateSpec(), Wait: true})
		defer runner.Close()
		engine := inference.NewEngine(ctx, library, inference.Options{Detector: v.Config.Recognition.Detector, Runner: runner})
		defer engine.Close()
		if err := cmp.Or(updates.Exercise(engine), runner.Fault()); err != nil {
			fault = err.Error()
		}
		placements = runner.Placements()
	}
	if fault != "" {
		return c.failed(fault, "install its driver, or set delegate: auto")
	}
	var used []string
	for _, p := range placements {
		used = append(used, p.Delegate)
	}
	slices.Sort(used)
	return c.ok("the networks run on: %s", strings.Join(slices.Compact(used), ", "))
}
