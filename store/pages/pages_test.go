package pages

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
)

func FuzzPages(f *testing.F) {
	path := filepath.Join(f.TempDir(), "seed")
	db, err := bolt.Open(path, 0o600, nil)
	require.NoError(f, err)
	require.NoError(f, db.Update(func(tx *bolt.Tx) error {
		b, err := tx.CreateBucket([]byte("large"))
		for i := 0; i < 40 && err == nil; i++ {
			err = b.Put([]byte{byte(i)}, make([]byte, 200))
		}
		return err
	}))
	require.NoError(f, db.Close())
	whole, err := os.ReadFile(path)
	require.NoError(f, err)
	f.Add(uint32(4*4096+8), []byte{1})
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		file := bytes.Clone(whole)
		copy(file[int(at)%len(file):], patch)
		seen := 0
		walk := Walk{See: func(string, []byte, []byte) error { seen++; return nil }}
		if walk.File(bytes.NewReader(file), int64(len(file))) != nil {
			return
		}
		// What passes must be as safe for bbolt, and hold the same.
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, file, 0o600))
		db, err := bolt.Open(path, 0, nil)
		require.NoError(t, err)
		defer db.Close()
		require.NoError(t, db.View(func(tx *bolt.Tx) error {
			return tx.ForEach(func(_ []byte, b *bolt.Bucket) error { return b.ForEach(func(_, _ []byte) error { seen--; return nil }) })
		}))
		require.Zero(t, seen)
	})
}
