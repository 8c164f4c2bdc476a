package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSecretsLeaveTheProcessList(t *testing.T) {
	for _, line := range []string{
		"lintel update https://owner:SECRET@releases.example/lintel.bundle",
		"lintel update --json https://releases.example/lintel.bundle?token=SECRET",
		"lintel serve --camera gst:SECRET --mqtt=mqtt://lintel:SECRET@broker",
		"lintel people set Ada --card=SECRET --no-card SECRET",
	} {
		argv := strings.Fields(strings.Clone(line))
		require.Equal(t, strings.Fields(line), hideSecretArguments(argv))
		require.Equal(t, strings.Fields(line)[:2], argv[:2])
		require.NotContains(t, strings.Join(argv, " "), "SECRET")
	}
}
