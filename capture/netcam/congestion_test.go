package netcam

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// slowCamera takes a picture every 100 ms. Each connection has a queue of its own before the link.
type slowCamera struct {
	size, bytesPerSecond, piece int
	stamps                      bool
	// keeps is how much of each picture waits for the next, and sparing takes no picture until the last is sent.
	keeps   int
	sparing bool
	dials   int
}

func (c *slowCamera) open(ctx context.Context) (io.ReadCloser, error) {
	c.dials++
	reader, writer := io.Pipe()
	go func() {
		defer writer.Close()
		var queue []byte
		for taken := time.Now(); ctx.Err() == nil; taken = taken.Add(100 * time.Millisecond) {
			if time.Sleep(time.Until(taken)); c.sparing {
				taken = time.Now()
			}
			if c.stamps {
				queue = fmt.Appendf(queue, "--frame\r\nX-Timestamp: %.6f\r\n\r\n", float64(taken.UnixMicro())/1e6)
			}
			queue = fmt.Appendf(queue, "\xff\xd8%d %s\xff\xd9\r\n", taken.UnixNano(), strings.Repeat("x", c.size))
			for piece := range slices.Chunk(queue[:len(queue)-c.keeps], c.piece) {
				time.Sleep(time.Duration(len(piece)) * time.Second / time.Duration(c.bytesPerSecond))
				if _, err := writer.Write(piece); err != nil {
					return
				}
			}
			queue = queue[len(queue)-c.keeps:]
		}
	}()
	return reader, nil
}

// oldest watches for a minute, and returns the greatest age of a picture.
func (c *slowCamera) oldest(t *testing.T) (age time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		stream, err := startMJPEG(t.Context(), c.open)
		require.NoError(t, err)
		for began := time.Now(); time.Since(began) < time.Minute; {
			picture, err := stream.Next()
			require.NoError(t, err)
			var taken int64
			_, err = fmt.Fscan(bytes.NewReader(picture[2:]), &taken)
			require.NoError(t, err)
			age = max(age, time.Since(time.Unix(0, taken)))
		}
		stream.Close()
		time.Sleep(time.Minute) // for the cameras to notice
	})
	return age
}

func TestAPictureFromASteadilySlowLinkIsNeverOld(t *testing.T) {
	for _, piece := range []int{1448, 4096, 8192} {
		for _, percent := range []int{25, 50, 90, 99} {
			for _, stamps := range []bool{false, true} {
				c := slowCamera{size: 20_000, bytesPerSecond: 2000 * percent, piece: piece, stamps: stamps}
				require.Less(t, c.oldest(t), maxLateness+time.Second/2, "%+v", c)
			}
		}
	}
}

func TestACameraThatKeepsUpKeepsItsConnection(t *testing.T) {
	for _, c := range []slowCamera{
		{size: 20_000, bytesPerSecond: 300_000, piece: 1448},
		{size: 20_000, bytesPerSecond: 1e7, piece: 1448, keeps: 4000},
		{size: 20_000, bytesPerSecond: 100_000, piece: 1448, sparing: true, stamps: true},
	} {
		require.Less(t, c.oldest(t), time.Second/4)
		require.Equal(t, 1, c.dials, "%+v", c)
	}
}

func FuzzMeter(f *testing.F) {
	f.Add([]byte("X-Timestamp: 12.5\r\n\r\n\xff\xd8a\xff\xd9\xff\xd8\xff\xd9"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		var pieces []io.Reader
		for p := range slices.Chunk(stream, int(piece)+1) {
			pieces = append(pieces, bytes.NewReader(p))
		}
		for m := newMeter(io.MultiReader(pieces...)); ; {
			_, p, err := m.nextPicture(nil)
			if err != nil {
				return
			}
			require.GreaterOrEqual(t, min(p.took, p.stamp), time.Duration(0))
		}
	})
}
