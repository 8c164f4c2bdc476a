package photo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
	"lintel/testkit"
)

// card has a different colour in each corner.
const card = "-f lavfi -i color=0xc03020:32x24:d=0.04[a];color=0x20a040:32x24:d=0.04[b];color=0x3040d0:32x24:d=0.04[c];color=0xf0f0f0:32x24:d=0.04[d];[a][b][c][d]xstack=4:0_0|32_0|0_24|32_24 -frames:v 1 "

var red, green, blue, white = [3]byte{0x20, 0x30, 0xc0}, [3]byte{0x40, 0xa0, 0x20}, [3]byte{0xd0, 0x40, 0x30}, [3]byte{0xf0, 0xf0, 0xf0}

func cardAs(tb testing.TB, name, options string) []byte {
	data, err := os.ReadFile(testkit.FFmpeg(tb, name, card+options))
	require.NoError(tb, err)
	return data
}

func requireCorners(t *testing.T, m face.Image, want [4][3]byte) {
	t.Helper()
	for i, at := range [4][2]int{{4, 4}, {m.Width - 5, 4}, {4, m.Height - 5}, {m.Width - 5, m.Height - 5}} {
		require.InDeltaSlice(t, want[i][:], m.Pix[3*(at[1]*m.Width+at[0]):][:3], 6, "corner %d", i)
	}
}

func TestEveryFormatGivesTheSameColours(t *testing.T) {
	for name, options := range map[string]string{
		"420.jpg": "-q:v 2 -pix_fmt yuvj420p", "444.jpg": "-q:v 2 -pix_fmt yuvj444p",
		"8.png": "", "16.png": "-pix_fmt rgb48be", "palette.gif": "-vf split[x][y];[x]palettegen[p];[y][p]paletteuse",
		"lossy.webp": "-quality 95", "lossless.webp": "-lossless 1", "a.tiff": "-pix_fmt rgb24", "a.bmp": "",
	} {
		t.Run(name, func(t *testing.T) {
			data := cardAs(t, name, options)
			m, err := Decode(data)
			require.NoError(t, err)
			requireCorners(t, m, [4][3]byte{red, green, blue, white})

			_, err = Decode(data[:len(data)*3/4])
			require.ErrorContains(t, err, "cut short")
		})
	}
}

func exif(orientation byte) []byte {
	return []byte{'I', 'I', '*', 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0, 0, 0, 0, 0}
}

func pngChunk(kind string, body []byte) []byte {
	named := append([]byte(kind), body...)
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), named, binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(named)))
}

func riffChunk(kind string, body []byte) []byte {
	return slices.Concat([]byte(kind), binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body)
}

func TestOrientations(t *testing.T) {
	jpg, portable, web := cardAs(t, "a.jpg", "-q:v 2"), cardAs(t, "a.png", ""), cardAs(t, "a.webp", "-lossless 1")
	scan := cardAs(t, "a.tiff", "-pix_fmt rgb24")
	tagged := map[string]func(orientation byte) []byte{
		"JPEG": func(o byte) []byte {
			return slices.Concat(jpg[:2], []byte("\xff\xe1\x00\x22Exif\x00\x00"), exif(o), jpg[2:])
		},
		"PNG": func(o byte) []byte { return slices.Concat(portable[:33], pngChunk("eXIf", exif(o)), portable[33:]) },
		"WebP": func(o byte) []byte {
			extended := riffChunk("VP8X", []byte{8, 0, 0, 0, 63, 0, 0, 47, 0, 0})
			return riffChunk("RIFF", slices.Concat([]byte("WEBP"), extended, web[12:], riffChunk("EXIF", exif(o))))
		},
		"TIFF": func(o byte) []byte { // in place of the tag after it, samples per pixel
			return bytes.Replace(scan, []byte{0x15, 1, 3, 0, 1, 0, 0, 0, 3, 0, 0, 0}, exif(o)[10:22], 1)
		},
	}
	for orientation, corners := range [][4][3]byte{
		{red, green, blue, white}, {red, green, blue, white}, {green, red, white, blue}, {white, blue, green, red}, {blue, white, red, green},
		{red, blue, green, white}, {blue, red, white, green}, {white, green, blue, red}, {green, white, red, blue}, {red, green, blue, white},
	} {
		for name, tag := range tagged {
			t.Run(fmt.Sprint(name, orientation), func(t *testing.T) {
				m, err := Decode(tag(byte(orientation)))
				require.NoError(t, err)
				require.Equal(t, orientation >= 5 && orientation <= 8, m.Height > m.Width)
				requireCorners(t, m, corners)
			})
		}
	}
}

func TestTransparencyShowsGrey(t *testing.T) {
	for _, name := range []string{"a.png", "a.webp"} {
		m, err := Decode(cardAs(t, name, "-vf format=rgba,geq=r=255:g=255:b=255:a=128*gt(X\\,32)"))
		require.NoError(t, err)
		grey, half := [3]byte{128, 128, 128}, [3]byte{192, 192, 192}
		requireCorners(t, m, [4][3]byte{grey, half, grey, half})
	}
}

func TestRefusals(t *testing.T) {
	header := func(width, height uint32) []byte {
		size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height)
		return append([]byte("\x89PNG\r\n\x1a\n"), pngChunk("IHDR", append(size, 8, 2, 0, 0, 0))...)
	}
	for _, test := range []struct {
		start []byte
		size  int64
		want  error
	}{
		{nil, 0, ErrEmpty},
		{[]byte("BMW"), 3, ErrNotPhoto},
		{[]byte("\x00\x00\x00\x18ftypisom"), 1 << 36, ErrNotPhoto},
		{header(10, 10), MaxBytes + 1, ErrTooLarge},
		{header(9000, 9000), 100, ErrTooLarge},
		{header(70000, 1), 100, ErrTooLarge},
	} {
		path := filepath.Join(t.TempDir(), "a.jpg")
		require.NoError(t, os.WriteFile(path, test.start, 0o600))
		require.NoError(t, os.Truncate(path, test.size))
		_, err := Read(path)
		require.ErrorIs(t, err, test.want)
	}
	_, err := Read(filepath.Join(t.TempDir(), "absent.jpg"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = Read(t.TempDir())
	require.ErrorContains(t, err, "is a directory")
}

func TestDamageNeverPanics(t *testing.T) {
	var samples [][]byte
	for _, name := range []string{"a.jpg", "a.png", "a.webp", "a.bmp", "a.gif"} {
		samples = append(samples, cardAs(t, name, ""))
	}
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(rapid.SampledFrom(samples).Draw(t, "sample"))
		data[rapid.IntRange(0, len(data)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "value")
		if m, err := Decode(data); err == nil {
			require.Len(t, m.Pix, 3*m.Width*m.Height)
		}
	})
}

func TestShrinkTakesTheMeanOfEachArea(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 24).Draw(t, "width"), rapid.IntRange(1, 24).Draw(t, "height")
		longest := rapid.IntRange(1, 24).Draw(t, "longest")
		pix := rapid.SliceOfN(rapid.Byte(), 3*width*height, 3*width*height).Draw(t, "pix")
		m := shrink(func(y int, to []byte) { copy(to, pix[3*width*y:]) }, width, height, longest)
		require.Equal(t, min(longest, max(width, height)), max(m.Width, m.Height))
		for i, got := range m.Pix {
			sum := 0
			for fine := range width * height {
				x, y := (i/3%m.Width*width+fine%width)/m.Width, (i/3/m.Width*height+fine/width)/m.Height
				sum += int(pix[3*(y*width+x)+i%3])
			}
			require.InDelta(t, float64(sum)/float64(width*height), got, 0.501)
		}
	})
}

func TestLargePicturesShrink(t *testing.T) {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 300, 3000))))
	m, err := Decode(data.Bytes())
	require.NoError(t, err)
	require.Equal(t, [2]int{205, LongestSide}, [2]int{m.Width, m.Height})
}

func TestYCbCrAgreesWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 9).Draw(t, "width"), rapid.IntRange(1, 5).Draw(t, "height")
		m := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio(rapid.IntRange(0, 5).Draw(t, "ratio")))
		for _, plane := range [][]byte{m.Y, m.Cb, m.Cr} {
			copy(plane, rapid.SliceOfN(rapid.Byte(), len(plane), len(plane)).Draw(t, "plane"))
		}
		got := shrink(rowsOf(m, fullLevels), width, height, LongestSide)
		for i := range width * height {
			c := m.YCbCrAt(i%width, i/width)
			r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
			require.InDeltaSlice(t, []byte{b, g, r}, got.Pix[3*i:][:3], 1)
		}
	})
}

func TestPhotosAsPeopleSaveThem(t *testing.T) {
	dir := testkit.Shared(t, "datasets/photos")
	// thumbnail is small enough for pictures of any size to be compared.
	thumbnail := func(t *testing.T, name string) []byte {
		m, err := Read(filepath.Join(dir, "same", name))
		require.NoError(t, err)
		require.LessOrEqual(t, max(m.Width, m.Height), LongestSide)
		return shrink(func(y int, to []byte) { copy(to, m.Pix[3*m.Width*y:]) }, m.Width, m.Height, 24).Pix
	}
	plain := thumbnail(t, "plain.jpg")
	files, err := os.ReadDir(filepath.Join(dir, "same"))
	require.NoError(t, err)
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			got := thumbnail(t, file.Name())
			if slices.Contains([]string{"cutout_alpha.png", "grey.jpg", "passport_tight.jpg", "sideways_no_exif.jpg"}, file.Name()) {
				return // other pictures of the same face
			}
			require.Len(t, got, len(plain))
			var difference float64
			for i := range got {
				difference += math.Abs(float64(got[i]) - float64(plain[i]))
			}
			require.Less(t, difference/float64(len(got)), 5.0)
		})
	}
	_, err = Read(filepath.Join(dir, "refuse/cut_short.jpg"))
	require.ErrorContains(t, err, "is cut short")

	phone, err := os.ReadFile(filepath.Join(dir, "same/IMG_0001.HEIC"))
	require.NoError(t, err)
	for _, length := range []int{30, 300, len(phone) / 2} {
		_, err = Decode(phone[:length])
		require.ErrorContains(t, err, "cut short")
	}
}

func BenchmarkVGA(b *testing.B) {
	data, err := os.ReadFile(testkit.FFmpeg(b, "vga.jpg", "-frames:v 1 -q:v 2", testkit.Clip(b, "milk")))
	require.NoError(b, err)
	b.Run("Decode", func(b *testing.B) {
		for b.Loop() {
			_, err := Decode(data)
			require.NoError(b, err)
		}
	})
	b.Run("of which image/jpeg", func(b *testing.B) {
		for b.Loop() {
			_, err := jpeg.Decode(bytes.NewReader(data))
			require.NoError(b, err)
		}
	})
}
