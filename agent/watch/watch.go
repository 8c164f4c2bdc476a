// Package watch turns one camera's frames into events.
package watch

import (
	"errors"
	"sync/atomic"
	"time"

	"lintel/agent/event"
	"lintel/agent/track"
	"lintel/face"
	"lintel/inference"
)

// examineEvery spaces the frames that are examined. Closer ones add cost and no
// evidence, and three that are this far apart span what a match needs.
const examineEvery = 60 * time.Millisecond

// Settings say which camera is watched, and how.
type Settings struct {
	Device, Camera string
	// MinFace is the narrowest face that may be named, in pixels.
	MinFace float32
	Zone    face.Zone
	// NightMatch allows a match on infrared frames, whose liveness cannot be judged.
	NightMatch bool
}

// Options join a watcher to the rest.
type Options struct {
	Settings
	Search track.Search
	// Tracks numbers the tracks. Cameras that share it never use the same number.
	Tracks *atomic.Int64
	// Show, if set, is given each frame that was examined. It must not block.
	Show func(Scene)
	// Door, if set, returns the door that the camera serves now, or nil.
	Door func() Door
	// Refresh, if set, is told how long a frame waited for an engine, and returns the frame to examine instead.
	Refresh func(waited time.Duration) face.Frame
}

// Watcher follows the faces in front of one camera.
type Watcher struct {
	Options
	tracker  *track.Tracker
	motion   motion
	finder   finder
	examined time.Time
	// views are the latest of each face in sight, whose landmarks place the next crops.
	views map[*track.Track]*inference.View
}

// New returns a watcher that has seen nobody.
func New(o Options) *Watcher {
	return &Watcher{Options: o, tracker: track.NewTracker(o.Search, o.Tracks)}
}

// Step takes the next frame, and returns the events that it causes.
func (w *Watcher) Step(engines *inference.Pool, frame face.Frame) ([]event.Event, error) {
	if frame.Time.Sub(w.examined) < examineEvery {
		return nil, nil
	}
	door := w.attend()
	if door.Asleep {
		return w.sleep(frame), nil
	}
	if stirred := w.motion.stirred(frame); !stirred && w.tracker.Idle() {
		return nil, nil
	}
	var verdicts []track.Verdict
	asked := time.Now()
	err := engines.Do(func(engine *inference.Engine) (err error) {
		if w.Refresh != nil {
			frame = w.Refresh(time.Since(asked))
		}
		w.examined = frame.Time
		verdicts, err = w.examine(engine, frame, door)
		return err
	})
	return w.events(frame.Time, verdicts), err
}

// Flush returns the events for the faces that were in view when the frames stopped.
func (w *Watcher) Flush(now time.Time) []event.Event {
	w.finder, w.views = finder{}, nil
	return w.events(now, w.tracker.Flush())
}

func (w *Watcher) examine(engine *inference.Engine, frame face.Frame, door attendance) ([]track.Verdict, error) {
	found, err := w.finder.find(engine, frame, w.MinFace)
	if err != nil {
		return nil, err
	}
	seen, verdicts := w.tracker.Update(frame.Time, frame.Index, found)
	earlier := w.views
	w.views = map[*track.Track]*inference.View{}
	for _, t := range seen {
		w.views[t] = earlier[t]
		if !w.Zone.Holds(t.Box, frame.Image) {
			t.Ignore(face.OutsideZone)
			continue
		}
		if door.waitsOn(t, frame) {
			t.Hurry()
		}
		if !t.WantsLook() {
			continue
		}
		more, err := w.look(engine, frame.Image, t)
		if flaw, ok := errors.AsType[*face.Flaw](err); ok {
			t.Refuse(flaw.Reason)
		} else if err != nil {
			return verdicts, err
		}
		verdicts = append(verdicts, more...)
		// At once, so that the lock does not wait for the other faces in the frame.
		door.tell(w.tracker, t, frame)
	}
	if w.Show != nil {
		w.Show(newScene(frame, seen))
	}
	if len(seen) == 0 {
		return verdicts, engine.Warm()
	}
	return verdicts, nil
}

// look runs the networks on one face, the cheapest first, until one finds a flaw.
func (w *Watcher) look(engine *inference.Engine, picture face.Image, t *track.Track) ([]track.Verdict, error) {
	limits := inference.MatchLimits(w.MinFace)
	limits.Colour = !w.NightMatch
	if err := limits.CheckBox(t.Box); err != nil {
		return nil, err
	}
	view, err := engine.Inspect(picture, t.Detection, w.views[t])
	if err != nil {
		return nil, err
	}
	w.views[t] = view
	t.Bearing = track.Bearing{Pose: &view.Pose, Attentive: view.Attentive(), Infrared: view.Traits.Grey}
	if err := engine.Admit(view, limits); err != nil {
		return nil, err
	}
	view.Traits.Video = true
	return w.tracker.Observe(t, view.Sample, func() (float32, error) { return engine.Live(picture, view) })
}

func (w *Watcher) events(now time.Time, verdicts []track.Verdict) (events []event.Event) {
	for _, v := range verdicts {
		e := event.New(v.Type, w.Device, now)
		e.Camera, e.Reason = w.Camera, string(v.Reason)
		e.Person, e.Sighting = describe(v)
		events = append(events, e)
	}
	return events
}

func describe(v track.Verdict) (person *event.Person, s *event.Sighting) {
	s = &event.Sighting{
		Track: v.Track, Frame: v.Frame, Box: v.Box.Pixels(), Score: face.Rounded(v.Score), Live: face.Rounded(v.Live),
		Masked: v.Masked, Attentive: v.Attentive, Infrared: v.Infrared,
	}
	if v.Pose != nil {
		s.Pose = new(v.Pose.Rounded())
	}
	if v.Type == event.Match {
		person, s.Template = &event.Person{ID: v.Person.ID, Name: v.Person.Name}, v.Template
	}
	return person, s
}
