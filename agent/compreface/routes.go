// Package compreface serves CompreFace's calls from Lintel's own operations, so
// that its clients work unchanged. No call causes an event.
package compreface

import (
	"net/http"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/web"
)

type server struct{ *api.Service }

// Routes lists the calls.
func Routes(service *api.Service) []web.Route {
	const (
		faces    = " /api/v1/recognition/faces"
		subjects = " /api/v1/recognition/subjects"
	)
	s := server{service}
	return []web.Route{
		upload("POST /api/v1/recognition/recognize", auth.Viewer, http.StatusOK, s.recognise),
		upload("POST /api/v1/detection/detect", auth.Viewer, http.StatusOK, s.detect),
		upload("POST /api/v1/verification/verify", auth.Viewer, http.StatusOK, s.verify),

		call("GET"+faces, auth.Viewer, http.StatusOK, s.listExamples),
		upload("POST"+faces, auth.Operator, http.StatusCreated, s.addExample),
		call("DELETE"+faces, auth.Operator, http.StatusOK, s.deleteExamples),
		call("DELETE"+faces+"/{image}", auth.Operator, http.StatusOK, s.deleteExample),
		call("GET"+faces+"/{image}/img", auth.Viewer, http.StatusOK, s.exampleCrop),
		upload("POST"+faces+"/{image}/verify", auth.Viewer, http.StatusOK, s.verifyExample),

		call("GET"+subjects, auth.Viewer, http.StatusOK, s.listSubjects),
		call("GET"+subjects+"/{$}", auth.Viewer, http.StatusOK, s.listSubjects),
		call("POST"+subjects, auth.Operator, http.StatusCreated, s.addSubject),
		call("DELETE"+subjects, auth.Admin, http.StatusOK, s.deleteSubjects),
		call("PUT"+subjects+"/{subject}", auth.Operator, http.StatusOK, s.renameSubject),
		call("DELETE"+subjects+"/{subject}", auth.Operator, http.StatusOK, s.deleteSubject),
	}
}

func call[Out any](pattern string, role auth.Role, status int, answer func(*request) (Out, error)) web.Route {
	return web.Route{Pattern: pattern, Role: role, Refuse: fail, Handler: http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		var out any
		r := &request{raw, web.Query(raw)}
		err := r.params.Err
		if err == nil {
			out, err = answer(r)
		}
		switch picture, isPicture := out.(api.JPEG); {
		case err != nil:
			fail(w, err)
		case isPicture:
			web.WriteJPEG(w, picture)
		default:
			web.WriteJSON(w, status, out)
		}
	})}
}

func upload[Out any](pattern string, role auth.Role, status int, answer func(*request) (Out, error)) web.Route {
	route := call(pattern, role, status, answer)
	route.Upload = true
	return route
}
