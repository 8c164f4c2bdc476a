// Package photo decodes still pictures, by their content, into upright images
// of a workable size. Its errors leave the file's name to the caller.
package photo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"lintel/capture/photo/baseline"
	"lintel/face"
)

const (
	// MaxBytes is the largest file that is read.
	MaxBytes = 100 << 20
	// MaxPixels is the largest picture that is decoded.
	MaxPixels = 70_000_000
	// LongestSide is what larger pictures are scaled down to.
	LongestSide = 2048

	maxSide = 65535
)

var (
	// ErrNotPhoto means that the content is no known still format. It may be a clip.
	ErrNotPhoto = errors.New("this is not a JPEG, PNG, HEIC, WebP, TIFF, BMP or GIF picture")
	// ErrEmpty means that there is no content at all.
	ErrEmpty = errors.New("the file is empty; copy it again")
	// ErrTooLarge means that the picture is past MaxBytes or MaxPixels.
	ErrTooLarge = errors.New("the picture is too large")

	errTooManyBytes = fmt.Errorf("%w: the limit is %d MB; save a smaller copy", ErrTooLarge, MaxBytes>>20)
)

// Read decodes a file. Of one that is no photo it reads only the start.
func Read(path string) (face.Image, error) {
	data, err := load(path)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("cannot read the file: %w", failure.Err)
	}
	if err != nil {
		return face.Image{}, err
	}
	return Decode(data)
}

func load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	head, err := reader.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := sniff(head); err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxBytes {
		return nil, errTooManyBytes
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(reader, MaxBytes+1)) // a pipe has no size
	return data.Bytes(), err
}

// Decode returns the picture as it is meant to be seen: turned as its EXIF
// says, on grey where it is transparent, and no longer than LongestSide.
func Decode(data []byte) (face.Image, error) { return DecodeWithin(data, MaxPixels) }

// DecodeWithin is Decode under a lower limit than MaxPixels, in whole megapixels.
func DecodeWithin(data []byte, maxPixels int64) (face.Image, error) {
	format, err := sniff(data)
	if err != nil {
		return face.Image{}, err
	}
	if len(data) > MaxBytes {
		return face.Image{}, errTooManyBytes
	}
	size, err := format.config(bytes.NewReader(data))
	if err != nil {
		return face.Image{}, format.damaged(err)
	}
	if max(size.Width, size.Height) > maxSide || int64(size.Width)*int64(size.Height) > maxPixels {
		return face.Image{}, fmt.Errorf("%w: it is %dx%d, and the limit is %d megapixels and %d px a side; save a smaller copy",
			ErrTooLarge, size.Width, size.Height, maxPixels/1_000_000, maxSide)
	}
	flat, ok := decodeInStrips(data)
	if !ok {
		if flat, err = format.decodeWhole(data); err != nil {
			return face.Image{}, format.damaged(err)
		}
	}
	return orient(flat, format.orientation(data)), nil
}

// decodeInStrips is the quick way, for a sound JPEG of the usual kind.
func decodeInStrips(data []byte) (face.Image, bool) {
	d, ok := baseline.Open(data)
	if !ok {
		return face.Image{}, false
	}
	flat := shrink(func(y int, to []byte) { fullLevels.convertRow(d.Strip(y), y, to) }, d.Width, d.Height, LongestSide)
	return flat, d.Sound()
}

func (f format) decodeWhole(data []byte) (face.Image, error) {
	picture, err := f.decode(bytes.NewReader(data))
	if err != nil {
		return face.Image{}, err
	}
	bounds := picture.Bounds()
	if bounds.Empty() {
		return face.Image{}, errors.New("it has no pixels")
	}
	return shrink(rowsOf(picture, f.levels), bounds.Dx(), bounds.Dy(), LongestSide), nil
}

func (f format) damaged(err error) error {
	// The decoders have no common error for a missing end.
	for _, sign := range []string{"EOF", "short ", "not enough"} {
		if strings.Contains(err.Error(), sign) {
			return fmt.Errorf("the %s file is cut short; copy it again", f.name)
		}
	}
	return fmt.Errorf("the %s file is damaged, cut short or of a rare kind; copy it again, or save it as a plain JPEG: %w", f.name, err)
}
