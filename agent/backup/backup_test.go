package backup

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/secret"
	"lintel/store"
)

func unpack(archive io.Reader) (files map[string]string, _ error) {
	files = map[string]string{}
	_, err := Unpack(archive, func(name string, content io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(content, 1<<20))
		files[name] = string(text)
		return err
	})
	return files, err
}

// tarOf takes names and contents in turn.
func tarOf(tb testing.TB, files ...string) []byte {
	var b bytes.Buffer
	archive := tar.NewWriter(&b)
	for file := range slices.Chunk(files, 2) {
		require.NoError(tb, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := io.WriteString(archive, file[1])
		require.NoError(tb, err)
	}
	require.NoError(tb, archive.Close())
	return b.Bytes()
}

func TestWhatIsPackedBesideTheStore(t *testing.T) {
	dir := t.TempDir()
	want := map[string]string{"broker.password": "a", "osdp/front.json": "b", "lockdown/lab": "\x00"}
	leftOut := map[string]string{"people.db": "x", "keys/people.keys": "x", ".half": "x", "cache/model": "x", "lockdown/front": "", "last.age": magic}
	for _, files := range []map[string]string{want, leftOut} {
		for name, content := range files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	require.NoError(t, os.Symlink("broker.password", filepath.Join(dir, "link")))
	var archive bytes.Buffer
	require.NoError(t, Pack(&archive, &Manifest{}, OtherFiles(dir, filepath.Join(dir, "cache"))))
	got, err := unpack(&archive)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestArchivesThatAreRefused(t *testing.T) {
	for want, archives := range map[error][][]byte{
		store.ErrNewer: {tarOf(t, manifestFile, `{"version":2}`), tarOf(t, manifestFile, `{"version":1,"format":999}`)},
		ErrNotBackup:   {nil, tarOf(t, "notes.txt", "{}"), tarOf(t, manifestFile, "{}", "data/../escape", "x"), tarOf(t, manifestFile, "{}", "/etc/x", "x")},
		ErrDamaged:     {tarOf(t, manifestFile, "{}", "data/a", strings.Repeat("x", 900))[:2000]},
	} {
		for _, archive := range archives {
			_, err := unpack(bytes.NewReader(archive))
			require.ErrorIs(t, err, want)
		}
	}
}

func TestNoCutOrChangeGoesUnnoticed(t *testing.T) {
	recipient, err := age.NewScryptRecipient("open")
	require.NoError(t, err)
	recipient.SetWorkFactor(1)
	encrypted, err := age.EncryptReader(bytes.NewReader(make([]byte, 2<<16)), recipient)
	require.NoError(t, err)
	sound, err := io.ReadAll(encrypted)
	require.NoError(t, err)
	open := func(file []byte) error {
		plain, err := Decrypt(bytes.NewReader(file), secret.New("open"))
		if err == nil {
			_, err = io.Copy(io.Discard, plain)
		}
		return err
	}
	require.NoError(t, open(sound))
	const chunk = 1<<16 + 16
	for _, file := range [][]byte{append(slices.Clone(sound), 0), sound[:len(sound)-chunk], sound[:len(sound)-2*chunk]} {
		require.ErrorIs(t, open(file), ErrDamaged)
	}
	rapid.Check(t, func(t *rapid.T) {
		at, altered := rapid.IntRange(0, len(sound)-1).Draw(t, "at"), slices.Clone(sound)
		altered[at] ^= 1
		require.Error(t, open(altered))
		require.ErrorIs(t, open(sound[:at]), ErrDamaged)
	})
}

func TestAPassphraseAsEditorsSaveIt(t *testing.T) {
	for _, saved := range []string{"é b", "é b\n", "\ufeffé b \r\n\r\n", "e\u0301\u00a0b", "\xff\xfe\xe9\x00 \x00b\x00\r\x00\n\x00"} {
		got, err := ReadPassphrase(strings.NewReader(saved))
		require.NoError(t, err, "%q", saved)
		require.Equal(t, "é b", got.Reveal())
	}
	for saved, cause := range map[string]string{" \n": "no passphrase", "# mine\nopen": "one line", "\xe9 b": "UTF-8", "a\x00b\x00": "UTF-8", strings.Repeat("a", 5000): "longer"} {
		_, err := ReadPassphrase(strings.NewReader(saved))
		require.ErrorContains(t, err, cause)
	}
}

// No file of an archive lies outside the data folder, and a passphrase reads the same once saved again.
func FuzzBackup(f *testing.F) {
	f.Add(tarOf(f, manifestFile, `{"version":1,"time":"2027-01-02T03:04:05Z"}`, "data/keys/master.key", "key"))
	f.Add([]byte("\ufeff five random words\r\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		files, _ := unpack(bytes.NewReader(content))
		for name := range files {
			require.True(t, fs.ValidPath(name) && filepath.IsLocal(name), name)
		}
		if passphrase, err := ReadPassphrase(bytes.NewReader(content)); err == nil && len(content) < 1000 {
			again, err := ReadPassphrase(strings.NewReader("\ufeff" + passphrase.Reveal() + "\r\n"))
			require.NoError(t, err)
			require.Equal(t, passphrase.Reveal(), again.Reveal())
		}
	})
}
