package update

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const serviceUnit = "lintel.service"

// Unit is the Service that systemd runs on that data folder.
type Unit struct{ DataDir string }

// Restart does not wait, as a broken version may never be ready.
func (Unit) Restart() error {
	if said, err := exec.Command("systemctl", "--no-block", "restart", serviceUnit).CombinedOutput(); err != nil {
		return fmt.Errorf("restarting the service: %w: %s", err, said)
	}
	return nil
}

// Crashes asks systemd, which the daemon cannot mislead.
func (Unit) Crashes(ctx context.Context) (int, error) {
	said, err := exec.CommandContext(ctx, "systemctl", "show", "--value", "--property=NRestarts", serviceUnit).Output()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(said)))
}

// Vitals asks through a child that is the daemon's user, so that root opens nothing of the daemon's.
func (u Unit) Vitals(ctx context.Context) (v Vitals, err error) {
	const answerTime, maxAnswer, noGroup = 20 * time.Second, 64 << 10, 65534
	folder, err := os.Stat(u.DataDir)
	if err != nil {
		return v, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	child := exec.CommandContext(ctx, "/proc/self/exe", "update", "vitals", "--json")
	child.Env = []string{"LINTEL_CONFIG=" + os.DevNull, "LINTEL_DATA_DIR=" + u.DataDir, "LINTEL_CACHE_DIR=" + u.DataDir}
	if owner := folder.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
		child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner, Gid: noGroup}}
	}
	answer, err := child.StdoutPipe()
	if err != nil {
		return v, err
	}
	if err := child.Start(); err != nil {
		return v, err
	}
	err = json.NewDecoder(io.LimitReader(answer, maxAnswer)).Decode(&v)
	cancel()
	_ = child.Wait()
	return v, err
}
