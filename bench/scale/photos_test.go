package scale

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

// BenchmarkPhotos names the face in large photos. They are an enlarged frame with grain, which makes them as heavy as a phone's.
func BenchmarkPhotos(b *testing.B) {
	s, frame := newSite(b, ""), glob(b, "clip_people/B/*")[0]
	s.run("enroll", "Bea", frame)
	t := table{heads: []string{"`lintel identify`", "File, MB", "ms (of the processor)", "Largest memory, MB"}}
	defer t.print()
	measure := func(row, file string) {
		took := median(func(int) cost { return s.run("identify", file) })
		require.Contains(b, string(s.output()), "Bea (")
		info, err := os.Stat(file)
		require.NoError(b, err)
		// A child's own figure would begin at the size of this process.
		report := s.path("memory")
		c := s.command("identify", file)
		c.Path, c.Args = "/usr/bin/time", append([]string{"time", "-f", "%M", "-o", report}, c.Args...)
		require.NoError(b, c.Run())
		text, err := os.ReadFile(report)
		require.NoError(b, err)
		var kilobytes int
		_, err = fmt.Sscan(string(text), &kilobytes)
		require.NoError(b, err)
		t.add(row, "%.2f | %v | %d", float64(info.Size())/1e6, took, kilobytes*1024/1e6)
	}
	measure("VGA JPEG", frame)
	for _, size := range [][2]string{{"12", "4032:3024"}, {"48", "8064:6048"}} {
		grain := "-vf scale=" + size[1] + ",format=yuv420p,noise=c0s=7"
		jpeg := testkit.FFmpeg(b, "photo.jpg", grain+" -q:v 2 -pix_fmt yuvj420p", frame)
		measure(size[0]+" MP JPEG", jpeg)
		measure(size[0]+" MP progressive JPEG", convert(b, "progressive.jpg", "jpegtran", "-progressive", "-outfile", "progressive.jpg", jpeg))
		measure(size[0]+" MP HEIC", convert(b, "photo.heic", "heif-enc", "-q", "45", "-p", "preset=ultrafast", "-o", "photo.heic", jpeg))
		measure(size[0]+" MP PNG", testkit.FFmpeg(b, "photo.png", "-pred paeth -compression_level 1", jpeg))
	}
}

func convert(b *testing.B, result, program string, args ...string) string {
	c := exec.Command(program, args...)
	c.Dir = b.TempDir()
	output, err := c.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return filepath.Join(c.Dir, result)
}

// BenchmarkFolder enrols a folder with one picture of each of LFW's people.
func BenchmarkFolder(b *testing.B) {
	var files []string
	for _, file := range glob(b, "lfw/*/*.jpg") {
		if len(files) == 0 || filepath.Dir(file) != filepath.Dir(files[len(files)-1]) {
			files = append(files, file)
		}
	}
	t := table{heads: []string{"`lintel enroll --dir`", "Enrolled", "ms (of the processor)", "Cores busy, of " + fmt.Sprint(runtime.NumCPU())}}
	defer t.print()
	measure := func(row string, count int, daemon bool) {
		s, folder := newSite(b, ""), b.TempDir()
		for _, file := range files[:count] {
			require.NoError(b, os.Symlink(file, filepath.Join(folder, filepath.Base(filepath.Dir(file))+".jpg")))
		}
		if daemon {
			s.serve()
			defer s.stop()
		}
		took, err := s.try("enroll", "--dir", folder)
		enrolled := bytes.Count(s.output(), []byte(": enrolled as "))
		// Some of the pictures are refused, which the exit status tells.
		require.Equal(b, count, enrolled+bytes.Count(s.output(), []byte(": refused: ")), err)
		t.add(row, "%d | %v | %.1f", enrolled, took, took.processor.Seconds()/took.wall.Seconds())
	}
	measure("400 people", 400, false)
	measure("4,000 people", 4000, false)
	measure("400 people, through the daemon", 400, true)
}
