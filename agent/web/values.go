package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"lintel/agent/refusal"
)

// Values reads a query or a form.
type Values struct {
	url.Values
	// Err is the first mistake among those that were read.
	Err error
}

// Query is a request's. One that cannot be read whole is a mistake, since a
// filter that went missing from it would mean everything.
func Query(r *http.Request) *Values {
	parsed, err := url.ParseQuery(r.URL.RawQuery)
	v := &Values{Values: parsed}
	if err != nil {
		v.mistake("the query cannot be read (%v); percent-encode its values", err)
	}
	return v
}

func (v *Values) mistake(format string, args ...any) {
	v.Err = cmp.Or(v.Err, refusal.Invalid.Errorf(format, args...))
}

// Number reads a whole number.
func (v *Values) Number(key string, usual, low, high int) int {
	n, err := strconv.Atoi(cmp.Or(v.Get(key), strconv.Itoa(usual)))
	if err != nil || n < low || n > high {
		v.mistake("%s must be a whole number from %d to %d", key, low, high)
	}
	return n
}

// Share reads a number from 0 to 1, which is 0 unless given.
func (v *Values) Share(key string) float32 {
	share, err := strconv.ParseFloat(cmp.Or(v.Get(key), "0"), 32)
	if valid := err == nil && share >= 0 && share <= 1; !valid {
		v.mistake("%s must be a number from 0 to 1", key)
	}
	return float32(share)
}

func (v *Values) flag(key string) bool {
	set, err := strconv.ParseBool(cmp.Or(v.Get(key), "false"))
	if err != nil {
		v.mistake("%s must be true or false", key)
	}
	return set
}

func (v *Values) limit() int { return v.Number("limit", usualPage, 1, maxPage) }
