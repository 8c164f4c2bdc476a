package journal

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"lintel/agent/cell"
	"lintel/agent/event"
)

// Format is a kind of export, and the ending of its file's name.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// ParseFormat reads a format's name.
func ParseFormat(name string) (Format, error) {
	switch strings.ToLower(name) {
	case "csv":
		return CSV, nil
	case "jsonl", "ndjson":
		return JSONLines, nil
	}
	return "", fmt.Errorf("the format must be csv or jsonl, not %q", name)
}

// MediaType is the format's name in HTTP.
func (f Format) MediaType() string {
	if f == CSV {
		return "text/csv; charset=utf-8"
	}
	return "application/x-ndjson"
}

// Export writes the events that each gives. If some could not be read, the file
// ends with a gap that says so, and the error is ErrIncomplete.
func Export(w io.Writer, f Format, each func(write func(event.Event) error) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	write := f.begin(out)
	err := each(write)
	if errors.Is(err, ErrIncomplete) {
		_ = write(healthEvent("", FaultGap, true, ErrIncomplete.Error())) // out keeps the error
	} else if err != nil {
		return err
	}
	return cmp.Or(out.Flush(), err)
}

func (f Format) begin(out *bufio.Writer) (write func(event.Event) error) {
	if f == JSONLines {
		lines := json.NewEncoder(out)
		lines.SetEscapeHTML(false)
		return func(e event.Event) error { return lines.Encode(e) }
	}
	// Excel reads UTF-8 only after this mark.
	_, _ = out.WriteString("\ufefftime,type,camera,name,person,score,live,reason,door,change,method,rule,by,shadow,fault,template,device,id,boot,seq\r\n")
	table := csv.NewWriter(out) // shares out's buffer
	table.UseCRLF = true
	return func(e event.Event) error { return table.Write(row(e)) }
}

func row(e event.Event) []string {
	person, decision, movement := orZero(e.Person), orZero(e.Decision), orZero(e.Movement)
	var score, live, shadow, fault string
	if e.Sighting != nil {
		score, live = strconv.FormatFloat(float64(e.Score), 'f', -1, 32), strconv.FormatFloat(float64(e.Live), 'f', -1, 32)
	}
	if e.Shadow {
		shadow = "true"
	}
	if e.Fault != nil {
		if fault = e.Fault.Fault; !e.Active {
			fault += " ended"
		}
	}
	return []string{
		e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), string(e.Type), cell.Guard(e.Camera), cell.Guard(person.Name), person.ID, score, live, cell.Guard(e.Reason),
		cell.Guard(e.Door), string(movement.Change), string(decision.Method), cell.Guard(decision.Rule), cell.Guard(decision.By), shadow, fault,
		orZero(e.Sighting).Template, cell.Guard(e.Device), e.ID, e.Boot, strconv.FormatUint(e.Seq, 10),
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
