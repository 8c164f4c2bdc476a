package scale

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkBackup backs up a running daemon, and restores the file in a new folder.
func BenchmarkBackup(b *testing.B) {
	crowd, _ := split(portraits(b))
	t := &table{heads: []string{"ms (of the processor)", "10 people, 50 events", "100,000 and 500,000"}}
	defer t.print()
	for _, size := range [][2]int{{10, 50}, {100_000, 500_000}} {
		b.Run(fmt.Sprint(size[0]), func(b *testing.B) {
			s := newSite(b, "")
			s.fill(crowd, size[0], size[1])
			file, passphrase := s.path("hall.age"), s.write("passphrase", []byte("five random words do well"))
			measure := func(s *site, verb string) {
				// A child's own count of its memory would begin with this process's.
				c := s.command(verb, file, "--passphrase-file", passphrase)
				c.Path, c.Args = "/usr/bin/time", append([]string{"time", "-f", "%M", "-o", s.path("output")}, c.Args...)
				t.add("`"+verb+"`", "%v", s.timed(func() time.Duration {
					said, err := c.CombinedOutput()
					require.NoError(b, err, "%s", said)
					return c.ProcessState.UserTime() + c.ProcessState.SystemTime()
				}))
				var kilobytes int
				_, err := fmt.Sscan(string(s.output()), &kilobytes)
				require.NoError(b, err)
				t.add("`"+verb+"` at its largest, MB", "%d", kilobytes*1024/1e6)
			}
			s.serve()
			time.Sleep(time.Second)
			before := s.megabytes("VmRSS")
			measure(s, "backup")
			t.add("The daemon before and after, MB", "%d, %d", before, s.megabytes("VmRSS"))
			s.stop()
			measure(newSite(b, ""), "restore")
			info, err := os.Stat(file)
			require.NoError(b, err)
			t.add("The file, MB", "%.1f", float64(info.Size())/1e6)
		})
	}
}
