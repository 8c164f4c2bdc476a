package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aead.dev/minisign"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func file(name string) tar.Header { return tar.Header{Name: name, Mode: 0o6777, Uid: 1000} }

func programs() []tar.Header { return []tar.Header{file(program), file(captureProgram)} }

// archiveOf gives each file its name as content. One with a size ends the archive, without any.
func archiveOf(entries ...tar.Header) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipped)
	for _, entry := range entries {
		if entry.Size != 0 || entry.Typeflag != 0 {
			_ = w.WriteHeader(&entry)
			continue
		}
		entry.Size = int64(len(entry.Name))
		_ = w.WriteHeader(&entry)
		_, _ = io.WriteString(w, entry.Name)
	}
	_ = w.Close()
	_ = zipped.Close()
	return packed.Bytes()
}

type owner struct {
	public minisign.PublicKey
	secret minisign.PrivateKey
}

func newOwner() owner {
	public, secret, _ := minisign.GenerateKey(rand.Reader)
	return owner{public, secret}
}

func (o owner) sign(comment string, archive []byte) []byte {
	hashed := minisign.NewReader(bytes.NewReader(archive))
	_, _ = io.Copy(io.Discard, hashed)
	return append(hashed.SignWithComments(o.secret, comment, "test"), archive...)
}

func (o owner) bundle(release string, entries ...tar.Header) []byte {
	archive := archiveOf(entries...)
	return o.sign(fmt.Sprintf("lintel %s %d", release, len(archive)), archive)
}

const next = "v1.1.0 debian12 arm64"

func TestRefusalsLeaveNothingAndRestartNothing(t *testing.T) {
	b := newBoard(t)
	good := b.bundle(next, programs()...)
	with := func(more ...tar.Header) []byte { return b.bundle(next, append(programs(), more...)...) }
	var many []tar.Header
	for i := range maxEntries {
		many = append(many, file(fmt.Sprint("bin/", i)))
	}
	for _, c := range []struct {
		says   string
		bundle []byte
	}{
		{"not a Lintel bundle", nil},
		{"not a Lintel bundle", archiveOf(programs()...)},
		{"not a Lintel bundle", bytes.Repeat([]byte("x"), 1<<20)},
		{"no key that is trusted", newOwner().bundle(next, programs()...)},
		{"no key that is trusted", bytes.Replace(good, []byte("v1.1.0"), []byte("v1.2.0"), 1)},
		{"legacy", minisign.SignWithComments(b.secret, nil, "lintel "+next+" 0", "")},
		{"trusted comment is", b.sign("timestamp:1 file:notes.txt", nil)},
		{"trusted comment is", b.bundle("../x debian12 arm64", programs()...)},
		{"for debian12 on amd64", b.bundle("v1.1.0 debian12 amd64", programs()...)},
		{"for debian13 on arm64", b.bundle("v1.1.0 debian13 arm64", programs()...)},
		{"no newer", b.bundle("v1.0.0 debian12 arm64", programs()...)},
		{"no newer", b.bundle("v0.9.0 debian12 arm64", programs()...)},
		{"may have 256", b.sign(fmt.Sprint("lintel "+next+" ", MaxBundle+1), nil)},
		{"ends after", good[:len(good)-1]},
		{"altered", append(slices.Clone(good), 0)},
		{"altered", append(slices.Clone(good[:len(good)-1]), 1)},
		{"has no bin/lintel-capture", b.bundle(next, file(program))},
		{"not a path", with(file("../../outside"))},
		{"not a path", with(file("lib/lintel/../../../outside"))},
		{"not a path", with(file(b.Home.path("outside")))},
		{"not a path", with(file("etc/passwd"))},
		{"exists", with(file(program))},
		{"exists", with(file(homeLink + "/" + stateFile))},
		{"a link or a device", with(tar.Header{Name: "lib/lintel/x", Typeflag: tar.TypeSymlink, Linkname: b.Home.Dir})},
		{"a link or a device", with(tar.Header{Name: "bin/x", Typeflag: tar.TypeLink, Linkname: program})},
		{"a link or a device", with(tar.Header{Name: "bin/x", Typeflag: tar.TypeFifo})},
		{"more than 768 MB", with(tar.Header{Name: "bin/x", Size: maxUnpacked})},
		{"more than 256 entries", with(many...)},
	} {
		p := b.install(c.bundle)
		require.Equal(t, Refused, p.Stage, c.says)
		require.Contains(t, p.Reason, c.says)
		require.Equal(t, []string{lockFile, stateFile}, filesIn(b.Home.Dir), c.says)
		require.Zero(t, b.restarts, c.says)
	}
	require.Equal(t, Installed, b.install(good).Stage)
	info, err := os.Stat(b.Home.path(versionsFolder, "v1.1.0", program))
	require.NoError(t, err)
	require.Zero(t, info.Mode()&^0o755, "the archive's mode")
}

func filesIn(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestNoChangeToABundlePasses(t *testing.T) {
	o := newOwner()
	good := o.bundle(next, programs()...)
	_, signed, _ := bytes.Cut(good, []byte("\n"))
	rapid.Check(t, func(t *rapid.T) {
		changed := slices.Clone(good)
		changed[rapid.IntRange(len(good)-len(signed), len(good)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "by")
		var archive bytes.Buffer
		if b, err := Open(bytes.NewReader(changed), Keys{o.public}); err == nil && b.copyArchive(&archive) == nil {
			// Base64's last letter has spare bits.
			require.Equal(t, Release{"v1.1.0", "debian12", "arm64"}, b.Release)
			require.Equal(t, archiveOf(programs()...), archive.Bytes())
		}
	})
}

func TestMinisignAndTheScriptMakeWhatIsInstalled(t *testing.T) {
	b := newBoard(t)
	script, _ := filepath.Abs("../../systemd/bundle")
	sign := exec.Command("sh", "-ec", `mkdir -p tree/bin tree/lib/lintel/litert; cd tree
		touch bin/lintel bin/lintel-capture lib/lintel/service lib/lintel/litert/libLiteRt.so; ln -s nowhere lib/lintel/updates; cd ..
		minisign -GW -p public -s secret; cat public >>"$1"
		"$0" tree v1.1.0 debian12 arm64 secret bundle
		head -n 4 bundle >archive.minisig; tail -n +5 bundle >archive; minisign -Vp public -m archive >&2`, script, b.KeyFile)
	sign.Dir = t.TempDir()
	said, err := sign.CombinedOutput()
	require.NoError(t, err, "%s", said)
	bundle, err := os.ReadFile(filepath.Join(sign.Dir, "bundle"))
	require.NoError(t, err)
	require.Equal(t, Installed, b.install(bundle).Stage)
	dir := b.Home.path(versionsFolder, "v1.1.0")
	require.Equal(t, []string{program, captureProgram, "lib/lintel/litert/libLiteRt.so", homeLink}, filesIn(dir))
	require.Equal(t, Home{b.Home.Dir, "v1.1.0"}, homeOf(dir))
}

func TestAKeyIsReadHoweverItWasSaved(t *testing.T) {
	key := newOwner().public
	text := key.String()
	for _, saved := range []string{text, "\ufeff" + text + "\r\n", "untrusted comment: mine\r\n  " + text + " \r\n\r\n"} {
		keys := parseKeys(saved)
		require.Len(t, keys, 1, saved)
		require.True(t, key.Equal(keys[0]))
	}
	require.Empty(t, parseKeys("# "+text))
	require.Empty(t, parseKeys("untrusted comment: "+text))
}

func TestAKeyThatOthersCouldChangeIsNotTrusted(t *testing.T) {
	b := newBoard(t)
	folder, link := filepath.Dir(b.KeyFile), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(b.KeyFile, link))
	refused := func(why string) {
		for _, file := range []string{b.KeyFile, link} {
			_, err := ReadKeys(file)
			require.ErrorContains(t, err, why)
		}
	}
	_, err := ReadKeys(link)
	require.NoError(t, err)
	for _, path := range []string{b.KeyFile, folder} {
		require.NoError(t, os.Chmod(path, 0o775))
		refused("others may write to " + path)
		require.NoError(t, os.Chmod(path, 0o755))
		if os.Geteuid() == 0 {
			require.NoError(t, os.Chown(path, 1, 1))
			refused(path + " is not root's")
			require.NoError(t, os.Chown(path, 0, 0))
		}
	}

	b.SettingsFile = filepath.Join(folder, "lintel.yaml")
	require.NoError(t, errors.Join(os.WriteFile(b.SettingsFile, nil, 0o600), os.Chmod(b.SettingsFile, 0o660)))
	require.Contains(t, b.install(b.bundle(next, programs()...)).Reason, "the configuration, which names the key")
	require.NoError(t, os.Remove(b.KeyFile))
	refused("copy your minisign public key")
}

func TestVersionsAreInOrder(t *testing.T) {
	versions := strings.Fields("3f2a1bc v0.9.9 v1.0.0-alpha v1.0.0-beta.2 v1.0.0-rc1 v1.0.0-rc1-4-g3f2a1bc v1.0.0-rc10 v1.0.0 v1.0.0-9-g3f2a1bc v1.0.0-10-g0000000-dirty v1.0.1 v1.2.0 v1.10.0 v2.0.0")
	for i, a := range versions {
		for j, b := range versions {
			require.Equal(t, i > j, Release{Version: a}.Replaces(Release{Version: b}) == nil, "%s over %s", a, b)
		}
	}
	require.Equal(t, "ubuntu22.04", systemOf("NAME=\"Ubuntu\"\nVERSION_ID=\"22.04\"\nID=ubuntu\nID_LIKE=debian\n"))
}

// The fuzzer cannot sign, so a comment of its choice is signed for it too.
func FuzzOpen(f *testing.F) {
	public, secret, _ := minisign.GenerateKey(bytes.NewReader(make([]byte, 32))) // The same in each of its processes.
	o := owner{public, secret}
	f.Add(o.sign("lintel "+next+" 0", nil), "lintel v1.0.0-rc1-4-g3f2a1bc ubuntu22.04 arm64 10")
	f.Add([]byte(public.String()+"\nID=debian\n"), "")
	f.Fuzz(func(t *testing.T, raw []byte, comment string) {
		parseKeys(string(raw))
		systemOf(string(raw))
		if b, err := Open(bytes.NewReader(raw), Keys{public}); err == nil {
			require.Equal(t, "v1.1.0", b.Version)
		}
		if b, err := Open(bytes.NewReader(o.sign(comment, nil)), Keys{public}); err == nil {
			require.NotNil(t, rank(b.Version))
			require.Equal(t, b.Version, filepath.Base(b.Version))
			require.LessOrEqual(t, b.Size, int64(MaxBundle))
		}
	})
}

// Checksums guard an archive's bytes, so it is an entry that is fuzzed.
func FuzzUnpack(f *testing.F) {
	f.Add("lib/lintel/x", "", byte(0))
	f.Add("lib/lintel/../../../x", "", byte(0))
	f.Add("bin/x", "..", byte(tar.TypeSymlink))
	f.Fuzz(func(t *testing.T, name, target string, kind byte) {
		dir := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, "release"), 0o700))
		root, err := os.OpenRoot(filepath.Join(dir, "release"))
		require.NoError(t, err)
		defer root.Close()
		_ = unpack(bytes.NewReader(archiveOf(tar.Header{Name: name, Linkname: target, Typeflag: kind})), root)
		for _, name := range filesIn(dir) {
			require.Regexp(t, "^release/(bin|lib/lintel)/", name)
			info, err := os.Lstat(filepath.Join(dir, name))
			require.NoError(t, err)
			require.True(t, info.Mode().IsRegular())
		}
	})
}
