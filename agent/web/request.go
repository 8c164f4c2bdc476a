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
	"strconv"
	"strings"
	"time"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/agent/gallery"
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

// values reads a query or a form, and keeps the first mistake in it.
type values struct {
	url.Values
	err error
}

func query(r *http.Request) *values { return &values{Values: r.URL.Query()} }

func (v *values) mistake(format string, args ...any) {
	v.err = cmp.Or(v.err, refusal.Invalid.Errorf(format, args...))
}

func (v *values) number(key string, usual, low, high int) int {
	if v.Get(key) == "" {
		return usual
	}
	n, err := strconv.Atoi(v.Get(key))
	if err != nil || n < low || n > high {
		v.mistake("%s must be a whole number from %d to %d", key, low, high)
	}
	return n
}

func (v *values) flag(key string) bool {
	set, err := strconv.ParseBool(cmp.Or(v.Get(key), "false"))
	if err != nil {
		v.mistake("%s must be true or false", key)
	}
	return set
}

func (v *values) time(key string) time.Time {
	// A + that was not escaped arrives as a space.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(v.Get(key), " ", "+"))
	if err != nil && v.Get(key) != "" {
		v.mistake("%s must be a time such as 2027-01-31T08:00:00Z", key)
	}
	return t
}

func (v *values) limit() int { return v.number("limit", usualPage, 1, maxPage) }

func paging(r *http.Request) (api.Paging, error) {
	q := query(r)
	p := api.Paging{Before: uint64(q.number("before", 0, 0, math.MaxInt)), Limit: q.limit()}
	return p, q.err
}

func peopleQuery(r *http.Request) (gallery.Query, error) {
	q := query(r)
	page := gallery.Query{Text: q.Get("q"), Offset: q.number("offset", 0, 0, math.MaxInt), Limit: q.limit()}
	return page, q.err
}

func eventQuery(r *http.Request) (e api.EventQuery, _ error) {
	q := query(r)
	e.Paging, q.err = paging(r)
	e.Person, e.Camera, e.Since, e.Until = q.Get("person"), q.Get("camera"), q.time("since"), q.time("until")
	for _, kind := range q.Values["type"] {
		if slices.Contains([]event.Type{event.Match, event.Unknown, event.Spoof, event.Unusable, event.Health}, event.Type(kind)) {
			e.Types = append(e.Types, event.Type(kind))
		} else if kind != "" {
			q.mistake("%q is not one of the types match, unknown, spoof, unusable and health", kind)
		}
	}
	return e, q.err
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
	form := &values{fields, err}
	p := api.Photos{Name: form.Get("name"), Files: files, Face: form.number("face", 0, 0, 256), Force: form.flag("force")}
	return p, form.err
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
