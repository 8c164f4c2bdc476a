package compreface

import (
	"errors"
	"net/http"

	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/agent/web"
	"lintel/face"
	"lintel/inference"
)

// code is CompreFace's number for a cause.
type code int

const (
	undefined      code = 0
	wrongKey       code = 10
	unreadableFile code = 21
	invalid        code = 26
	noFace         code = 28
	severalFaces   code = 31
	serviceFailed  code = 41
	noSubject      code = 42
	subjectExists  code = 43
	noExample      code = 44
)

var codes = map[refusal.Kind]code{
	refusal.Invalid: invalid, refusal.SignedOut: wrongKey, refusal.NotFound: noSubject, refusal.Conflict: subjectExists, refusal.Failed: serviceFailed,
}

var errNoExample = refusal.NotFound.Errorf("there is no example with this image_id; it may have been removed")

// badFile is an upload that is no picture.
type badFile struct{ error }

// blameFile takes the error of an operation whose only input is a file.
func blameFile(err error) error {
	if refusal.KindOf(err) == refusal.Invalid {
		return badFile{err}
	}
	return err
}

func fail(w http.ResponseWriter, err error) {
	status, number := http.StatusBadRequest, codes[refusal.KindOf(err)]
	switch {
	case errors.Is(err, inference.ErrNoFace):
		number = noFace
	case errors.As(err, new(inference.SeveralFaces)):
		number = severalFaces
	case errors.As(err, new(*face.Flaw)), errors.As(err, new(gallery.Doubt)):
		number = undefined
	case errors.As(err, new(badFile)):
		number = unreadableFile
	case errors.Is(err, errNoExample):
		status, number = http.StatusNotFound, noExample
	case number != subjectExists:
		status = web.Status(err)
	}
	web.WriteJSON(w, status, struct {
		Code    code   `json:"code"`
		Message string `json:"message"`
	}{number, err.Error()})
}
