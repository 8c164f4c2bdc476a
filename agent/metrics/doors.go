package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"lintel/agent/door"
	"lintel/agent/event"
)

// Doors is the metrics of the doors.
type Doors struct {
	registry  *prometheus.Registry
	decisions *prometheus.CounterVec
	latency   *prometheus.HistogramVec
}

// Doors adds the doors' metrics to the set. Call it once.
func (s *Set) Doors() *Doors {
	d := &Doors{
		registry: s.registry,
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lintel_door_decisions_total", Help: "Grants, and denials by their reason.",
		}, []string{"door", "type", "reason"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "lintel_door_unlock_seconds", Help: "From the frame, card or key that decided a grant to the outputs.",
			Buckets: prometheus.ExponentialBuckets(0.00125, 2, 11),
		}, []string{"door"}),
	}
	s.registry.MustRegister(d.decisions, d.latency)
	return d
}

// Count counts an event, if it is a decision.
func (d *Doors) Count(e event.Event) {
	if e.Type == event.Granted || e.Type == event.Denied {
		d.decisions.WithLabelValues(e.Door, string(e.Type), e.Reason).Inc()
	}
}

// Drove counts the time that a grant took.
func (d *Doors) Drove(door string, took time.Duration) {
	d.latency.WithLabelValues(door).Observe(took.Seconds())
}

// Watch adds the state of each door.
func (d *Doors) Watch(doors door.Controls) { d.registry.MustRegister(doorStates{doors}) }

type doorStates struct{ door.Controls }

var doorState = prometheus.NewDesc("lintel_door_state", "Whether a door is in that state.", []string{"door", "state"}, nil)

func (doorStates) Describe(out chan<- *prometheus.Desc) { out <- doorState }

func (doors doorStates) Collect(out chan<- prometheus.Metric) {
	for _, d := range doors.Doors() {
		for _, flag := range d.State.Flags() {
			out <- prometheus.MustNewConstMetric(doorState, prometheus.GaugeValue, map[bool]float64{true: 1}[flag.On], d.Name, flag.Name)
		}
	}
}
