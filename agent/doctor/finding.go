package doctor

import (
	"cmp"
	"fmt"
	"strings"
)

// Result is how a check went.
type Result string

// The results. Only Failed means that Lintel cannot do its work.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Failed  Result = "failed"
	Skipped Result = "skipped"
)

// Finding is one line of the report. It holds no secret, and nobody's name.
type Finding struct {
	Check string `json:"check"`
	// Of is the camera or the door.
	Of     string `json:"of,omitempty"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
	// Remedy is set for every warning and failure.
	Remedy string `json:"remedy,omitempty"`
}

// check makes the findings about one thing.
type check struct{ name, of string }

func (c check) found(result Result, remedy, format string, args ...any) Finding {
	return Finding{Check: c.name, Of: c.of, Result: result, Detail: fmt.Sprintf(format, args...), Remedy: remedy}
}

func (c check) ok(format string, args ...any) Finding { return c.found(OK, "", format, args...) }

func (c check) skipped(why string) Finding { return c.found(Skipped, "", "%s", why) }

// failed takes a fault as Lintel words them, "cause; remedy". usual stands in for a remedy that it lacks.
func (c check) failed(fault, usual string) Finding {
	cause, remedy, _ := strings.Cut(fault, "; ")
	return c.found(Failed, cmp.Or(remedy, usual), "%s", cause)
}
