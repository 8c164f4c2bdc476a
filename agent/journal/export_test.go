package journal

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
)

func TestAnExportHoldsADoorsEventsAndAdmitsAHole(t *testing.T) {
	e := event.New(event.Granted, "=d", dawn)
	e.Seq, e.Door, e.Camera, e.Reason, e.Person = 7, "=front", "=c", "=r", &event.Person{ID: "p1", Name: "=1+1"}
	e.Decision, e.Movement = &event.Decision{Method: event.ByCard, Rule: "=staff", By: "=b"}, &event.Movement{Change: event.Unlocked}
	var file bytes.Buffer
	require.ErrorIs(t, Export(&file, CSV, func(write func(event.Event) error) error {
		require.NoError(t, write(e))
		return ErrIncomplete
	}), ErrIncomplete)

	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file.String(), "\ufeff"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	cells := map[string]string{}
	for i, column := range rows[0] {
		if rows[1][i] != "" {
			cells[column] = rows[1][i]
		}
	}
	require.Equal(t, map[string]string{
		"time": "2027-01-01T05:00:00.000Z", "type": "granted", "camera": "'=c", "name": "'=1+1", "person": "p1", "reason": "'=r", "door": "'=front",
		"change": "unlocked", "method": "card", "rule": "'=staff", "by": "'=b", "device": "'=d", "id": e.ID, "seq": "7",
	}, cells)
	require.Contains(t, rows[2], FaultGap)
}
