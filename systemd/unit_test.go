package systemd

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func read(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "@PREFIX@", "/usr")
}

func TestTheUnitScoresTwoAndAHalfOrBetter(t *testing.T) {
	unit := read(t, "lintel.service")
	for board, text := range map[string]string{"any": unit, "Jetson": unit + read(t, "jetson.conf")} {
		file := filepath.Join(t.TempDir(), "lintel.service")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
		output, err := exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=25", file).CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.NotContains(t, string(output), file+":", "systemd does not understand a line")
		_, score, _ := strings.Cut(string(output), "Overall exposure level")
		t.Log(board, score)
	}
}

func TestCommandsLookWhereTheServiceDoes(t *testing.T) {
	require.Subset(t, strings.Split(read(t, "lintel.service"), "\n"), []string{
		"User=" + User,
		"Environment=LINTEL_CONFIG=" + ConfigDir + "/lintel.yaml",
		"StateDirectory=" + strings.TrimPrefix(DataDir, "/var/lib/"),
		"CacheDirectory=" + strings.TrimPrefix(CacheDir, "/var/cache/"),
		"LoadCredential=" + MasterKeyName + ":" + masterKeyFile,
	})
}
