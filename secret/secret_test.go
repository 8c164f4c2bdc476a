package secret_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/secret"
)

func TestASecretCannotBePrinted(t *testing.T) {
	text := secret.New("hunter2")
	holder := struct{ Exported, unexported secret.Text }{text, text}
	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&out, verb+verb, text, holder)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "a", text, "b", holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "a", text, "b", holder)
	require.NotContains(t, out.String(), "hunter2")
	require.Equal(t, "hunter2", text.Reveal())
	require.True(t, secret.New("").IsZero())
}
