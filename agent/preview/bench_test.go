package preview

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

const (
	benchFrames    = 120
	cameraVariable = "LINTEL_BENCH_CAMERA"
)

var benchSources = []struct {
	name   string
	camera rtspcam.Options
}{
	{"passthrough", rtspcam.Options{Encoding: highProfile + "-g 120 -maxrate 3M -bufsize 1M"}},
	{"encoded", rtspcam.Options{Codec: rtspcam.MJPEG, Encoding: "-q:v 8"}},
}

// BenchmarkCPU gives the share of a core that the daemon and its child use. The
// camera and the viewers are in this process, and the daemon in another.
func BenchmarkCPU(b *testing.B) {
	clip := numbered(b, 1280, 720, benchFrames)
	for _, source := range benchSources {
		for _, viewers := range []int{0, 1, 10} {
			b.Run(fmt.Sprintf("%s/%d", source.name, viewers), func(b *testing.B) {
				daemon, url := startDaemon(b, filmed(b, source.camera, clip).URL())
				var clients []*client
				for range viewers {
					clients = append(clients, join(b, url))
				}
				received := func() (bytes int64) {
					for _, c := range clients {
						bytes += c.bytes.Load()
					}
					return bytes
				}
				const round = benchFrames * time.Second / 30
				time.Sleep(round + time.Second) // past the encoded start
				child := testkit.Children(b, daemon)[0]
				daemonBefore, childBefore, bytesBefore := testkit.ProcessorTime(b, daemon), testkit.ProcessorTime(b, child), received()
				for b.Loop() {
					time.Sleep(round)
				}
				seconds := b.Elapsed().Seconds()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(100*(testkit.ProcessorTime(b, daemon)-daemonBefore).Seconds()/seconds, "daemon-%")
				b.ReportMetric(100*(testkit.ProcessorTime(b, child)-childBefore).Seconds()/seconds, "child-%")
				b.ReportMetric(8e-6*float64(received()-bytesBefore)/seconds, "Mbit/s")
			})
		}
	}
}

// BenchmarkDaemon is the other process of BenchmarkCPU, and does nothing by itself.
func BenchmarkDaemon(b *testing.B) {
	if camera := os.Getenv(cameraVariable); camera != "" {
		fmt.Fprintln(os.Stderr, startLive(b, camera, Options{}).url)
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	b.SkipNow()
}

func startDaemon(b *testing.B, camera string) (pid int, url string) {
	daemon := exec.Command(os.Args[0], "-test.run=-", "-test.bench=Daemon")
	daemon.Env = append(os.Environ(), cameraVariable+"="+camera)
	input, err := daemon.StdinPipe()
	require.NoError(b, err)
	output, err := daemon.StderrPipe()
	require.NoError(b, err)
	require.NoError(b, daemon.Start())
	b.Cleanup(func() { _, _ = input.Close(), daemon.Wait() })
	url, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(b, err)
	return daemon.Process.Pid, strings.TrimSpace(url)
}
