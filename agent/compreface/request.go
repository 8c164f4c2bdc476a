package compreface

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"lintel/agent/api"
	"lintel/agent/refusal"
	"lintel/agent/web"
)

// request is a call with its parameters.
type request struct {
	*http.Request
	params *web.Values
}

func (r *request) decode(body any) error {
	err := json.NewDecoder(r.Body).Decode(body)
	if errors.As(err, new(*http.MaxBytesError)) {
		return refusal.TooLarge.Mark(err)
	} else if err != nil {
		return refusal.Invalid.Errorf("the body is not the JSON of this call: %v", err)
	}
	return nil
}

// pictures are the files that a call may carry.
type pictures struct {
	File   []byte `json:"file"`
	Source []byte `json:"source_image"`
	Target []byte `json:"target_image"`
}

// pictures reads a form, whose other fields become parameters, or JSON with base64.
func (r *request) pictures() (p pictures, err error) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return p, r.decode(&p)
	}
	fields, files, err := web.Form(r.Request, "file", "source_image")
	if err != nil {
		return p, err
	}
	if len(files) > 1 {
		return p, refusal.Invalid.Errorf("send one file")
	}
	for key := range fields {
		r.params.Add(key, fields.Get(key))
	}
	// Form does not say which field a file came in, so the target is read as a plain field.
	return pictures{files[0].Content, files[0].Content, []byte(fields.Get("target_image"))}, nil
}

func one(content []byte) []api.File { return []api.File{{Content: content}} }
