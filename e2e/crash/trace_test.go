//go:build crash

package crash

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// systemCall is a line of strace's, in which every string and path is in hexadecimal.
type systemCall struct {
	name, result string
	args         []string
}

// trace records the system calls of the programs that run starts. They are real, and are only watched.
func (s *site) trace(run func()) (calls []systemCall) {
	file, plain := filepath.Join(s.dir, "trace"), s.launcher
	s.launcher = slices.Concat([]string{
		"strace", "--follow-forks", "--seccomp-bpf", "--successful-only", "--interruptible=never", "-qq", "-y", "-xx", "-s", "16777216", "-o", file, "-e", "signal=none",
		"-e", "trace=openat,write,pwrite64,copy_file_range,ftruncate,fsync,fdatasync,syncfs,mkdirat,linkat,unlinkat,/^renameat",
	}, plain)
	run()
	s.launcher = plain
	text, err := os.ReadFile(file)
	require.NoError(s, err)
	for line := range strings.Lines(string(text)) {
		head, rest, _ := strings.Cut(line, "(")
		if call, result, ok := strings.Cut(rest, " = "); ok {
			args := strings.Split(strings.TrimSuffix(strings.TrimSpace(call), ")"), ", ")
			calls = append(calls, systemCall{head[strings.LastIndex(head, " ")+1:], strings.TrimSpace(result), args})
		}
	}
	return calls
}

// text is a string, or the path of a descriptor.
func text(arg string) []byte {
	quoted := arg[strings.IndexAny(arg, `"<`)+1 : max(0, strings.LastIndexAny(arg, `">`))]
	decoded, _ := hex.DecodeString(strings.ReplaceAll(quoted, `\x`, ""))
	return decoded
}

func number(arg string) int {
	digits, _, _ := strings.Cut(arg, "<")
	n, _ := strconv.Atoi(digits)
	return n
}

// isReply is true of the daemon's answer to a request.
func (c systemCall) isReply() bool {
	return c.name == "write" && bytes.HasPrefix(text(c.args[1][:min(len(c.args[1])-1, 41)]+`"`), []byte("HTTP/1.1 "))
}

// replay does system calls again, on a model of the data folder.
type replay struct {
	data string
	disk *node
	open map[int]*descriptor
	// forget names the files whose syncs are left out.
	forget func(path string) bool
	// syncs and blocks count what has been sent to the disk.
	syncs, blocks int
}

type descriptor struct {
	*node
	offset int
}

// within gives a path's folder and name, or nil if it lies elsewhere.
func (r *replay) within(dirArg, pathArg string) (*node, string) {
	path := string(text(pathArg))
	if !filepath.IsAbs(path) {
		path = filepath.Join(string(text(dirArg)), path)
	}
	relative, err := filepath.Rel(r.data, path)
	if err != nil || !filepath.IsLocal(relative) {
		return nil, ""
	}
	return r.disk.find(filepath.Dir(relative)), filepath.Base(relative)
}

func (r *replay) descriptor(arg string) *descriptor {
	if strings.HasPrefix(string(text(arg)), r.data) {
		return r.open[number(arg)]
	}
	return nil
}

// do reports whether the call wrote to the data folder.
func (r *replay) do(c systemCall) bool {
	if strings.HasSuffix(strings.TrimSuffix(c.name, "2"), "at") {
		return r.doByName(c)
	}
	d := r.descriptor(c.args[0])
	if d == nil {
		return false
	}
	switch size := number(c.result); c.name {
	case "write":
		d.append(text(c.args[1])[:size])
	case "pwrite64":
		d.write(write{number(c.args[3]), text(c.args[1])[:size]})
	case "copy_file_range":
		r.descriptor(c.args[2]).append(bytes.Clone(d.content[d.offset:][:size]))
		d.offset += size
	case "ftruncate":
		d.write(write{at: number(c.args[1])})
	case "syncfs":
		r.disk.syncAll()
	default:
		if r.forget == nil || !r.forget(string(text(c.args[0]))) {
			r.syncs, r.blocks = r.syncs+1, r.blocks+d.dirty()
			d.sync()
		}
	}
	return true
}

func (d *descriptor) append(data []byte) {
	if len(data) > 0 {
		d.write(write{d.offset, data})
		d.offset += len(data)
	}
}

func (r *replay) doByName(c systemCall) bool {
	dir, name := r.within(c.args[0], c.args[1])
	if dir == nil {
		return false
	}
	switch n := dir.find(name); c.name {
	case "openat":
		created := n == nil
		if created {
			n = &node{}
			dir.name(map[string]*node{name: n})
		} else if strings.Contains(c.args[2], "O_TRUNC") {
			n.write(write{})
		}
		r.open[number(c.result)] = &descriptor{node: n}
		return created
	case "mkdirat":
		dir.name(map[string]*node{name: newFolder()})
	case "unlinkat":
		dir.name(map[string]*node{name: nil})
	default:
		to, newName := r.within(c.args[2], c.args[3])
		naming := map[string]*node{newName: n}
		if c.name != "linkat" && to == dir {
			naming[name] = nil
		} else if c.name != "linkat" {
			dir.name(map[string]*node{name: nil})
		}
		to.name(naming)
	}
	return true
}
