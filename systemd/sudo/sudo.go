// Package sudo turns a command that root typed into one of the user who owns
// Lintel's folders. Root then leaves no file there, and loads none from there.
package sudo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// noGroup is the command's first group. A process may trace only those that
// share its user and first group, so the daemon cannot reach into the command.
const noGroup = 65534

// User is whom a command is run as.
type User struct {
	Name, Home string
	uid        int
	groups     []int
	// folders are Lintel's that it owns, which must stay within its reach.
	folders []string
}

// Owner returns the owner of the first folder that is not root's. There may be none.
func Owner(folders ...string) (u User, found bool) {
	for _, folder := range folders {
		info, err := os.Stat(folder)
		if err != nil || stat(info).Uid == 0 {
			continue
		}
		if !found {
			u, found = lookUp(int(stat(info).Uid)), true
		}
		if u.owns(info) {
			u.folders = append(u.folders, folder)
		}
	}
	return u, found
}

func lookUp(uid int) User {
	u := User{Name: strconv.Itoa(uid), Home: "/", uid: uid}
	if account, err := user.LookupId(u.Name); err == nil {
		u.Name, u.Home = account.Username, account.HomeDir
		groups, _ := account.GroupIds() // With fewer, it may only do less.
		for _, group := range groups {
			if gid, err := strconv.Atoi(group); err == nil {
				u.groups = append(u.groups, gid)
			}
		}
	}
	return u
}

func stat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// Command is this program, to be run again.
type Command struct {
	Args []string
	// Env is added to the environment.
	Env []string
	// Lend holds words that may be paths. The command can read those that are, as root could.
	Lend []string
	// Credentials are handed over as systemd would.
	Credentials map[string][]byte
}

// Exec replaces this process with the command, run as u. If it returns, the caller must exit.
func (u User) Exec(c Command) error {
	// Mounts and ids are the thread's own, and exec keeps those of the thread that calls it.
	runtime.LockOSThread()
	env := append([]string{"HOME=" + u.Home, "USER=" + u.Name, "LOGNAME=" + u.Name}, c.Env...)

	// In a container root may have no right to mount. The command then says which file it cannot read.
	if unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "") == nil {
		credentials, err := u.prepareView(c)
		if err != nil {
			return err
		}
		env = append(env, "CREDENTIALS_DIRECTORY="+credentials)
	}
	if err := errors.Join(leaveTerminal(), u.become()); err != nil {
		return fmt.Errorf("cannot become user %d, who owns Lintel's folders: %w", u.uid, err)
	}
	return syscall.Exec("/proc/self/exe", c.Args, append(env, inherited(env)...))
}

// inherited is the environment, less what env sets and what names root's own folders.
func inherited(env []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "TMPDIR" || strings.HasPrefix(name, "XDG_") ||
			slices.ContainsFunc(env, func(set string) bool { return strings.HasPrefix(set, name+"=") })
	})
}

// leaveTerminal takes away the right to type into root's shell. Input, output and Ctrl-C work as before.
func leaveTerminal() error {
	if leader, err := unix.Getsid(0); err != nil || leader == os.Getpid() {
		return err // No shell shares the terminal.
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return nil // There is no terminal.
	}
	defer terminal.Close()
	return unix.IoctlSetInt(int(terminal.Fd()), unix.TIOCNOTTY, 0)
}

func (u User) become() error {
	if err := errors.Join(unix.Setgroups(u.groups), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	// The usual wrappers would change every thread, which they cannot do beside a loaded C library.
	for _, call := range [][2]uintptr{{unix.SYS_SETRESGID, noGroup}, {unix.SYS_SETRESUID, uintptr(u.uid)}} {
		if _, _, errno := unix.RawSyscall(call[0], call[1], call[1], call[1]); errno != 0 {
			return errno
		}
	}
	return nil
}
