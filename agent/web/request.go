package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"lintel/agent/api"
	"lintel/agent/gallery"
	"lintel/agent/journal"
	"lintel/agent/refusal"
)

const (
	usualPage, maxPage = 50, 1000
	maxFiles           = 32
)

// A reader takes an operation's input from a request.
type reader[In any] func(*http.Request) (In, error)

func nothing(*http.Request) (api.None, error) { return api.None{}, nil }

func path(name string) reader[string] {
	return func(r *http.Request) (string, error) { return r.PathValue(name), nil }
}

func body[In any](r *http.Request) (in In, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&in)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return in, refusal.Invalid.Errorf("%s has the wrong type of value", cmp.Or(wrong.Field, "the body"))
	}
	return in, unreadable("JSON of this call", err)
}

// bodyAnd reads the body, and has fill add what the rest of the request says.
func bodyAnd[In any](fill func(*http.Request, *In)) reader[In] {
	return func(r *http.Request) (In, error) {
		in, err := body[In](r)
		fill(r, &in)
		return in, err
	}
}

func unreadable(wanted string, err error) error {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(large.Limit)
	} else if err != nil {
		return refusal.Invalid.Errorf("the body is not the %s: %s", wanted, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func paging(r *http.Request) (api.Paging, error) {
	q := Query(r)
	p := api.Paging{Before: uint64(q.Number("before", 0, 0, math.MaxInt)), Limit: q.limit()}
	return p, q.Err
}

func peopleQuery(r *http.Request) (gallery.Query, error) {
	q := Query(r)
	page := gallery.Query{Text: q.Get("q"), Offset: q.Number("offset", 0, 0, math.MaxInt), Limit: q.limit()}
	return page, q.Err
}

func (s *Server) eventQuery(r *http.Request) (e api.EventQuery, err error) {
	q := Query(r)
	e.Paging, q.Err = paging(r)
	terms := journal.Terms{Person: q.Get("person"), Camera: q.Get("camera"), Door: q.Get("door"), Types: q.Values["type"], Since: q.Get("since"), Until: q.Get("until")}
	e.Filter, err = terms.Filter(time.Now().In(s.Service.Config.TimeZone.Location()))
	return e, cmp.Or(q.Err, refusal.Invalid.Mark(err))
}

func seal(r *http.Request) (string, error) {
	q := Query(r)
	return q.Get("seal"), q.Err
}

// Form reads a multipart form into memory, since a face must not be left in a
// temporary file. Its files are the parts that bear one of the given names.
func Form(r *http.Request, fileFields ...string) (fields url.Values, files []api.File, _ error) {
	const wanted = "multipart form of this call"
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, nil, unreadable(wanted, err)
	}
	fields = url.Values{}
	for count := 0; ; count++ {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && len(files) > 0:
			return fields, files, nil
		case errors.Is(err, io.EOF):
			return nil, nil, refusal.Invalid.Errorf("the form has no photo; send one as %q", fileFields[0])
		case err != nil:
			return nil, nil, unreadable(wanted, err)
		}
		content, err := io.ReadAll(part)
		switch isFile := slices.Contains(fileFields, part.FormName()); {
		case err != nil:
			return nil, nil, unreadable(wanted, err)
		case isFile && len(files) == maxFiles || count == 2*maxFiles:
			return nil, nil, refusal.TooLarge.Errorf("a request may hold %d files; send fewer at once", maxFiles)
		case isFile:
			files = append(files, api.File{Name: cmp.Or(part.FileName(), part.FormName()), Content: content})
		default:
			fields.Add(part.FormName(), string(content))
		}
	}
}

func files(r *http.Request) ([]api.File, error) {
	_, files, err := Form(r, "file")
	return files, err
}

func photos(r *http.Request) (api.Photos, error) {
	fields, files, err := Form(r, "file")
	form := &Values{fields, err}
	p := api.Photos{Name: form.Get("name"), Files: files, Face: form.Number("face", 0, 0, 256), Force: form.flag("force")}
	return p, form.Err
}

// origin is the address that a request came from. All of an IPv6 network is one,
// since a host may use any address in it.
func origin(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	if ip := net.ParseIP(host); ip != nil && ip.To4() == nil {
		return ip.Mask(net.CIDRMask(64, 128)).String()
	}
	return host
}
