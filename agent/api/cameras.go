package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lintel/agent/auth"
	"lintel/agent/cameras"
	"lintel/agent/refusal"
	"lintel/capture"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
)

// The operations on cameras, which need a daemon.
var (
	ListCameras  = operation("cameras", auth.Viewer, (*Service).listCameras)
	AddCamera    = operation("add-camera", auth.Admin, (*Service).addCamera)
	ChangeCamera = operation("change-camera", auth.Admin, (*Service).changeCamera)
	RemoveCamera = operation("remove-camera", auth.Admin, (*Service).removeCamera)
	TestCamera   = operation("test-camera", auth.Admin, (*Service).testCamera)
	GetPicture   = operation("picture", auth.Admin, (*Service).getPicture)
)

// Cameras lists them all.
type Cameras struct {
	Cameras []Camera `json:"cameras"`
}

// Camera is a camera's state and settings, less its secrets.
type Camera struct {
	Name        string    `json:"name"`
	URL         string    `json:"url"`
	User        string    `json:"user,omitempty"`
	HasPassword bool      `json:"has_password"`
	Fingerprint string    `json:"fingerprint,omitempty"`
	Rotate      int       `json:"rotate"`
	Mirror      bool      `json:"mirror"`
	MinFace     int       `json:"min_face"`
	Zone        face.Zone `json:"zone"`
	NightMatch  bool      `json:"night_match"`
	Locked      []string  `json:"locked"`
	Flow
}

// CameraTest is what a connection test found.
type CameraTest struct {
	OK bool `json:"ok"`
	// Step is the one that failed.
	Step    capture.Step `json:"step,omitempty"`
	Message string       `json:"message"`
	Width   int          `json:"width,omitempty"`
	Height  int          `json:"height,omitempty"`
	// Faces is none, too_small or large_enough.
	Faces     string `json:"faces,omitempty"`
	FaceWidth int    `json:"face_width,omitempty"`
	MinFace   int    `json:"min_face,omitempty"`
	Picture   JPEG   `json:"picture,omitempty"`
}

// Describe gives a camera's settings, as of one that has yet to start.
func Describe(c cameras.Camera) Camera {
	login := c.Login()
	return Camera{
		Name: c.Name, URL: c.Source().String(), User: login.User, HasPassword: !login.Password.IsZero(), Fingerprint: c.Fingerprint,
		Rotate: c.Rotate, Mirror: c.Mirror, MinFace: c.MinFace, Zone: c.Zone, NightMatch: c.NightMatch, Locked: c.Locked, Flow: Flow{State: Starting},
	}
}

func (s *Service) describe(c cameras.Camera) Camera {
	described, running := Describe(c), s.Daemon.Status().Cameras
	if i := slices.IndexFunc(running, func(r CameraStatus) bool { return r.Name == c.Name }); i >= 0 {
		described.Flow = running[i].Flow
	}
	return described
}

func (s *Service) listCameras(context.Context, None) (Cameras, error) {
	list := Cameras{[]Camera{}}
	for _, c := range s.Cameras.All() {
		list.Cameras = append(list.Cameras, s.describe(c))
	}
	return list, nil
}

func (s *Service) getPicture(ctx context.Context, camera string) (face.Frame, error) {
	return s.Daemon.Frame(ctx, camera)
}

func (s *Service) addCamera(ctx context.Context, e cameras.Edit) (Camera, error) {
	c, err := s.Cameras.Add(e)
	s.Daemon.FollowCameras()
	return s.describe(c), s.record(ctx, err, "camera.add", c.Name, c.Source().String())
}

func (s *Service) changeCamera(ctx context.Context, e cameras.Edit) (Camera, error) {
	c, keys, err := s.Cameras.Change(e)
	s.Daemon.FollowCameras()
	if len(keys) == 0 {
		return s.describe(c), err
	}
	return s.describe(c), s.record(ctx, err, "camera.change", append([]string{c.Name}, keys...)...)
}

func (s *Service) removeCamera(ctx context.Context, name string) (None, error) {
	err := s.Cameras.Remove(name)
	s.Daemon.FollowCameras()
	return None{}, s.record(ctx, err, "camera.remove", name)
}

func (s *Service) testCamera(ctx context.Context, e cameras.Edit) (CameraTest, error) {
	c, err := s.Cameras.Try(e)
	if refusal.KindOf(err) == refusal.Invalid {
		return CameraTest{Step: capture.StepAddress, Message: err.Error()}, nil
	} else if err != nil {
		return CameraTest{}, err
	}
	if !s.testing.TryLock() {
		return CameraTest{}, refusal.TooMany.Errorf("another camera is being tested; try again in a few seconds")
	}
	defer s.testing.Unlock()
	frame, err := s.frameOf(ctx, c)
	if failed, ok := errors.AsType[*capture.ProbeError](err); ok {
		return CameraTest{Step: failed.Step, Message: failed.Err.Error()}, nil
	} else if err != nil {
		return CameraTest{}, err
	}

	test := CameraTest{OK: true, Width: frame.Width, Height: frame.Height, MinFace: cmp.Or(c.MinFace, s.Config.Recognition.MinFace)}
	err = s.Photos.Do(ctx, func(engine *inference.Engine) error {
		still, err := engine.Survey(frame.Image)
		if len(still.Views) > 0 {
			test.FaceWidth = int(still.Views[0].Box.W)
		}
		test.Picture = photo.JPEG(frame.Image)
		return err
	})
	test.judge()
	return test, err
}

// frameOf asks a camera that is running already, which may not admit a second reader.
func (s *Service) frameOf(ctx context.Context, c cameras.Camera) (face.Frame, error) {
	for _, saved := range s.Cameras.All() {
		done := saved.Source().Turn
		saved.Rotate, saved.Mirror = c.Rotate, c.Mirror
		if saved.Name == c.Name && saved.SameSource(c) && s.describe(saved).State == Live {
			frame, err := s.Daemon.Frame(ctx, c.Name)
			frame.Image = capture.TurnInstead(frame.Image, done, c.Source().Turn)
			return frame, err
		}
	}
	return capture.Probe(ctx, c.Source(), capture.Options{Log: s.log})
}

func (t *CameraTest) judge() {
	switch {
	case t.FaceWidth == 0:
		t.Faces = "none"
		t.Message = fmt.Sprintf("The picture is %d by %d, and shows nobody. A face must fill 1/%d of its width; have someone stand where visitors will, and test again.",
			t.Width, t.Height, max(1, t.Width/t.MinFace))
	case t.FaceWidth < t.MinFace:
		t.Faces = "too_small"
		t.Message = fmt.Sprintf("The face is %d px wide, and %d are needed. Use the camera's larger stream, or move it closer.", t.FaceWidth, t.MinFace)
	default:
		t.Faces = "large_enough"
		t.Message = fmt.Sprintf("The face is %d px wide, which is enough: %d are needed.", t.FaceWidth, t.MinFace)
	}
}
