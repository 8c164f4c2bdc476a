package models

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// cached opens the file at path, first making it if it is absent or damaged.
//
// A model with a flipped bit often runs, and answers wrongly. So each file ends
// in the CRC-32 of its content, which FlatBuffers and ELF both ignore. Unlike
// SHA-256, every board computes that fast enough to check at each start.
func cached(ctx context.Context, path string, build func() ([]byte, error)) (*os.File, error) {
	if file, err := openChecked(path); err == nil {
		return file, nil
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, unwritable(err)
	}
	// One at a time, so that work is not repeated and memory peaks do not add up.
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), lock.Close())
	} else if err != nil {
		return nil, unwritable(err)
	}
	defer lock.Close()
	if file, err := openChecked(path); err == nil {
		return file, nil
	}
	defer debug.FreeOSMemory()
	content, err := build()
	if err != nil {
		return nil, err
	}
	content = binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
	if err := renameio.WriteFile(path, content, 0o644, renameio.WithTempDir(dir)); err != nil {
		return nil, unwritable(err)
	}
	return openChecked(path)
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write to the cache: %w; free some space, or set LINTEL_CACHE_DIR to a folder that you may write to", err)
}

func openChecked(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if !intact(file) {
		file.Close()
		return nil, fmt.Errorf("%s is damaged; check the disk", path)
	}
	return file, nil
}

func intact(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() <= crc32.Size {
		return false
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, file, info.Size()-crc32.Size); err != nil {
		return false
	}
	stored, err := io.ReadAll(file)
	return err == nil && bytes.Equal(stored, sum.Sum(nil))
}
