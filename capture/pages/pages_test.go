package pages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func mapping(place, mode, path string, anonymous, swapped int) string {
	return fmt.Sprintf("%s %s 00000000 fe:01 77 %s\nRss: 8 kB\nAnonymous: %d kB\nSwap: %d kB\nVmFlags: rd mr\n", place, mode, path, anonymous, swapped)
}

var smaps = mapping("1000-2000", "r-xp", "/usr/bin/lintel", 0, 0) +
	mapping("2000-3000", "r--p", "/lib/libm.so.6", 0, 0) +
	mapping("3000-4000", "r--p", "/lib/libm.so.6", 4, 0) +
	mapping("4000-5000", "r--p", "/lib/libm.so.6", 0, 4) +
	mapping("5000-6000", "rw-p", "/lib/libm.so.6", 0, 0) +
	mapping("6000-7000", "r--p", "/cache/mbf.tflite", 0, 0) +
	mapping("7000-8000", "r-xp", "", 0, 0)

func TestOnlyUnchangedCodeIsShed(t *testing.T) {
	require.Equal(t, []region{{0x1000, 0x2000}, {0x2000, 0x3000}}, unchanged(smaps, "/usr/bin/lintel"))
}

func TestShedFreesALibrarysPagesAndKeepsAPatch(t *testing.T) {
	const size = 1 << 20
	library := func(name string, patch byte) []byte {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, make([]byte, size), 0o600))
		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		memory, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
		if memory[0] != patch {
			memory[0] = patch
		}
		require.NoError(t, unix.Mprotect(memory, unix.PROT_READ))
		return memory
	}
	kilobytes := func(name string) (rss int) {
		text, err := os.ReadFile("/proc/self/smaps")
		require.NoError(t, err)
		_, entry, _ := strings.Cut(string(text), name)
		_, entry, _ = strings.Cut(entry, "Rss:")
		_, err = fmt.Sscan(entry, &rss)
		require.NoError(t, err)
		return rss
	}
	library("clean.so", 0)
	patched := library("patched.so", 7)
	require.Positive(t, kilobytes("clean.so"))
	Shed()
	require.Zero(t, kilobytes("clean.so"))
	require.EqualValues(t, 7, patched[0])
}

func FuzzUnchanged(f *testing.F) {
	f.Add(smaps)
	f.Fuzz(func(t *testing.T, text string) {
		require.LessOrEqual(t, len(unchanged(text, "/usr/bin/lintel")), strings.Count(text, "VmFlags:"))
	})
}
