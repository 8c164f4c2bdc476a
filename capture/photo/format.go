package photo

import (
	"bytes"
	"errors"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/bep/imagemeta"
	"github.com/gen2brain/heic"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"
)

// headSize is how much of a file tells its format.
const headSize = 64

type format struct {
	name   string
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
	// exif is unset where there is no orientation, or the decoder applies it.
	exif   imagemeta.ImageFormat
	levels levels
}

func sniff(data []byte) (format, error) {
	head := data[:min(len(data), headSize)]
	at := func(offset int, magic string) bool {
		return len(head) > offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	brand := func(name string) bool { return at(4, "ftyp") && bytes.Contains(head[8:], []byte(name)) }
	switch {
	case len(head) == 0:
		return format{}, ErrEmpty
	case at(0, "\xff\xd8\xff"):
		return format{"JPEG", jpeg.DecodeConfig, jpeg.Decode, imagemeta.JPEG, fullLevels}, nil
	case at(0, "\x89PNG"):
		return format{"PNG", png.DecodeConfig, png.Decode, imagemeta.PNG, fullLevels}, nil
	case at(0, "RIFF") && at(8, "WEBP"):
		return format{"WebP", webp.DecodeConfig, webp.Decode, imagemeta.WebP, videoLevels}, nil
	case at(0, "II*\x00"), at(0, "MM\x00*"):
		return format{"TIFF", tiff.DecodeConfig, tiff.Decode, imagemeta.TIFF, fullLevels}, nil
	case at(0, "BM") && at(6, "\x00\x00\x00\x00"):
		return format{name: "BMP", config: bmp.DecodeConfig, decode: bmp.Decode}, nil
	case at(0, "GIF87a"), at(0, "GIF89a"):
		return format{name: "GIF", config: gif.DecodeConfig, decode: gif.Decode}, nil
	case brand("heic"), brand("heix"):
		return format{name: "HEIC", config: heicConfig, decode: heic.Decode, levels: fullLevels}, nil
	case brand("avif"):
		return format{}, errors.New("AVIF pictures cannot be read; save it as JPEG")
	}
	return format{}, ErrNotPhoto
}

// heicConfig stands in for the decoder's own, which sees only the first 32 kB.
func heicConfig(r io.Reader) (image.Config, error) {
	found, err := imagemeta.Decode(imagemeta.Options{R: r.(io.ReadSeeker), ImageFormat: imagemeta.HEIF, Sources: imagemeta.CONFIG})
	if err == nil && found.ImageConfig.Width == 0 {
		err = errors.New("it states no size")
	}
	return image.Config{Width: found.ImageConfig.Width, Height: found.ImageConfig.Height}, err
}

// orientation reads the EXIF tag. Without a sound one, a picture is upright.
func (f format) orientation(data []byte) int {
	orientation := upright
	if f.exif == imagemeta.ImageFormatAuto {
		return orientation
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(data), ImageFormat: f.exif, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			switch value := tag.Value.(type) {
			case uint16:
				orientation = int(value)
			case uint32:
				orientation = int(value)
			}
			return imagemeta.ErrStopWalking
		},
	})
	return orientation
}
