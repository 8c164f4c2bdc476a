package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnrolRefusesANameWithoutItsQuotes(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("portrait", nil, 0o600))
	c := new(app).enrollCommand()
	for _, line := range []string{"Ada Lovelace ada.jpg", "Ada K. Lovelace ada.jpg"} {
		assert.ErrorContains(t, c.ValidateArgs(strings.Fields(line)), "quotes", line)
	}
	for _, line := range []string{"Ada portrait ada.jpg", "Ada absent.jpg ada.jpg", "Ada photos/absent ada.jpg", "Ada absent"} {
		assert.NoError(t, c.ValidateArgs(strings.Fields(line)), line)
	}
}
