// Package metrics measures the daemon, for Prometheus and the console. Nothing
// in it is about a person.
package metrics

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/inference/models"
)

// latestRuns is how many runs of a network its median is taken from.
const latestRuns = 64

var stages = []string{"detect", "landmarks", "mask", "embed", "liveness"}

func stageOf(id models.ID) string {
	switch id {
	case models.FaceBoxes, models.YuNet:
		return "detect"
	case models.PFLD:
		return "landmarks"
	case models.Mask:
		return "mask"
	case models.FASNetV2, models.FASNetV1SE:
		return "liveness"
	}
	return "embed"
}

// Set is the daemon's metrics. It is safe for concurrent use.
type Set struct {
	http.Handler
	stage, age *prometheus.HistogramVec
	events     *prometheus.CounterVec
	registry   *prometheus.Registry

	mu   sync.Mutex
	runs map[models.ID]*runs
}

type runs struct {
	count  int
	latest [latestRuns]time.Duration
}

// New returns a set that asks state for whatever is not counted here.
func New(state func() (api.System, []api.CameraStatus)) *Set {
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.0005, 2, 13)}, labels)
	}
	s := &Set{
		stage:  histogram("lintel_stage_seconds", "One run of a network for a camera.", "stage", "model"),
		age:    histogram("lintel_frame_age_seconds", "From a frame's decoding to the end of its examination.", "camera"),
		events: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "lintel_events_total", Help: "Events about faces."}, []string{"camera", "type"}),
		runs:   map[models.ID]*runs{},
	}
	s.registry = prometheus.NewRegistry()
	s.registry.MustRegister(s.stage, s.age, s.events, gauges(state), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.Handler = promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{DisableCompression: true})
	return s
}

// Time counts a run of a network. It is an Engine's Timer.
func (s *Set) Time(id models.ID, took time.Duration) {
	s.stage.WithLabelValues(stageOf(id), string(id)).Observe(took.Seconds())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runs[id] == nil {
		s.runs[id] = &runs{}
	}
	r := s.runs[id]
	r.latest[r.count%latestRuns] = took
	r.count++
}

// Examined counts a frame that was decoded at that time.
func (s *Set) Examined(camera string, decoded time.Time) {
	s.age.WithLabelValues(camera).Observe(time.Since(decoded).Seconds())
}

// Count counts an event.
func (s *Set) Count(e event.Event) { s.events.WithLabelValues(e.Camera, string(e.Type)).Inc() }

// Forget drops the series of a camera that is no more.
func (s *Set) Forget(camera string) {
	s.age.DeleteLabelValues(camera)
	s.events.DeletePartialMatch(prometheus.Labels{"camera": camera})
}

// Stages tells the speed of the networks that have run, in the pipeline's order.
func (s *Set) Stages() []api.Stage {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []api.Stage{}
	for _, stage := range stages {
		for _, id := range slices.Sorted(maps.Keys(s.runs)) {
			if r := s.runs[id]; stageOf(id) == stage {
				sorted := slices.Sorted(slices.Values(r.latest[:min(r.count, latestRuns)]))
				list = append(list, api.Stage{Stage: stage, Model: string(id), Runs: r.count, Milliseconds: float64(sorted[len(sorted)/2].Microseconds()) / 1000})
			}
		}
	}
	return list
}

// gauges collects what other parts keep count of.
type gauges func() (api.System, []api.CameraStatus)

// Describe describes nothing, as cameras come and go.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (state gauges) Collect(out chan<- prometheus.Metric) {
	var labels prometheus.Labels
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("lintel_"+name, help, nil, labels), kind, value)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	flag := map[bool]float64{true: 1}
	system, cameras := state()
	emit(gauge, "journal_depth", "Events that the broker has yet to take.", float64(system.Broker.Waiting))
	emit(gauge, "broker_connected", "Whether the broker is connected.", flag[system.Broker.Connected])
	emit(gauge, "faults", "Parts that are failing.", float64(len(system.Faults)))
	emit(gauge, "people", "People who are enrolled.", float64(system.People))
	emit(gauge, "preview_viewers", "Previews being watched.", float64(system.Viewers))
	if system.Board.Celsius != 0 {
		emit(gauge, "temperature_celsius", "The board's hottest sensor.", system.Board.Celsius)
	}
	for _, c := range cameras {
		labels = prometheus.Labels{"camera": c.Name}
		emit(gauge, "camera_up", "Whether frames are flowing.", flag[c.State == api.Live])
		emit(counter, "frames_total", "Frames decoded.", float64(c.Frames))
		emit(counter, "frames_dropped_total", "Frames that a newer one replaced unseen.", float64(c.Dropped))
		emit(counter, "camera_restarts_total", "Restarts of the camera's decoder.", float64(c.Restarts))
	}
}
