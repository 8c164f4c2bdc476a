//go:build thorough

package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
)

// cores has what /proc/cpuinfo says of the Raspberry Pi 4's and 5's, as LiteRT reads that.
var cores = []struct{ name, part, features string }{
	{"cortex-a72", "0xd08", "fp asimd evtstrm crc32 cpuid"},
	{"cortex-a76", "0xd0b", "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp"},
}

type namedFace struct {
	Person event.Person
	Score  float64
}

// largestFaces reads what `lintel identify --json` prints.
func largestFaces(t *testing.T, lines string) (faces []namedFace) {
	for line := range strings.Lines(lines) {
		var photo struct{ Faces []namedFace }
		require.NoError(t, json.Unmarshal([]byte(line), &photo), line)
		require.NotEmpty(t, photo.Faces, line)
		faces = append(faces, photo.Faces[0])
	}
	return faces
}

func TestArm64IdentifiesPeopleEnrolledOnX86(t *testing.T) {
	h, data := host(t), filepath.Join(t.TempDir(), "data")
	h.run("%s enroll --dir %q", onHost(t, data), testkit.Shared(t, "datasets/clip_people"))
	h.run("%s people remove D", onHost(t, data))

	// None of these clips gave a photo to the gallery. D is now a stranger.
	var photos string
	for _, clip := range []string{"help", "please", "walk", "night", "want"} {
		photos += fmt.Sprintf(" %q", testkit.FFmpeg(t, clip+".png", "-ss 1 -frames:v 1", testkit.Clip(t, clip)))
	}
	onX86 := largestFaces(t, h.run("%s identify --json %s 2>/dev/null", onHost(t, data), photos))

	for _, core := range cores {
		t.Run(core.name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			host(t).run("cp -R %q %q; cd %[2]q; ln -s /usr/aarch64-linux-gnu/lib lib; mkdir proc", data, root)
			var cpuinfo string
			for n := range 4 {
				cpuinfo += fmt.Sprintf("processor\t: %d\nFeatures\t: %s\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: %s\n\n", n, core.features, core.part)
			}
			require.NoError(t, os.WriteFile(filepath.Join(root, "proc/cpuinfo"), []byte(cpuinfo), 0o644))

			emulated := strings.Replace(onHost(t, filepath.Join(root, "data")), " bin/lintel", fmt.Sprintf(" qemu-aarch64 -cpu %s -L %q bin/arm64/lintel", core.name, root), 1)
			log := filepath.Join(root, "log")
			faces := largestFaces(t, host(t).run("%s identify --threads 1 --json %s 2>%q || { cat %[3]q; false; }", emulated, photos, log))
			var names []string
			for i, face := range faces {
				names = append(names, face.Person.Name)
				require.InDelta(t, onX86[i].Score, face.Score, 0.02)
			}
			require.Equal(t, []string{"A", "B", "C", "", "E"}, names)
			t.Logf("%v, and on x86 %v", faces, onX86)
		})
	}
}
