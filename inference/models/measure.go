package models

import (
	"context"
	"slices"
	"time"
)

// Facts are what a network costs on this machine, at its usual input size.
type Facts struct {
	Name ID `json:"name"`
	// Embedder is set if recognition.embedder may name it, and Own if the user added it.
	Embedder   bool `json:"embedder"`
	Own        bool `json:"own"`
	Form       Form `json:"form"`
	Width      int  `json:"width"`
	Height     int  `json:"height"`
	Parameters int  `json:"parameters"`
	FLOPs      int  `json:"flops"`
	// Bytes is the size of the converted model.
	Bytes int64 `json:"bytes"`
	// Traffic is the bytes that the layers of a run read and write, weights apart.
	Traffic int `json:"traffic"`
	// Milliseconds is the median time of a run.
	Milliseconds float64 `json:"latency_ms"`
}

// Measure prepares a network and times it.
func (l *Library) Measure(ctx context.Context, id ID) (Facts, error) {
	s, err := l.lookUp(id)
	if err != nil {
		return Facts{}, err
	}
	facts := Facts{Name: id, Embedder: s.embedder.ID != "", Own: s.own != "", Form: l.choice(id, s).Form}
	read, err := l.read(ctx, id)
	if err != nil {
		return Facts{}, err
	}
	facts.Parameters, facts.FLOPs = read.Cost()
	facts.Traffic = read.Moved() * map[Form]int{Float: 4, Dynamic: 4, Half: 2, Full: 1}[facts.Form]
	network, err := l.Load(ctx, id)
	if err != nil {
		return Facts{}, err
	}
	defer network.Close()
	facts.Width, facts.Height = network.Size()
	facts.Bytes = int64(network.Bytes())

	times := make([]time.Duration, 9)
	for i := range times {
		start := time.Now()
		if err := network.Run(); err != nil {
			return Facts{}, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	facts.Milliseconds = float64(times[len(times)/2].Microseconds()) / 1000
	return facts, ctx.Err()
}
