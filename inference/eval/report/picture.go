package report

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"path/filepath"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference/raster"
)

const (
	thumbnailSide = 224
	// surroundings is the thumbnail's side over the face's.
	surroundings = 1.5
)

// Picture is a face in a file, with marks to draw on it.
type Picture struct {
	File string
	// Face is zero to show the whole picture.
	Face     face.Box
	Outlined bool
	// Truth and Found are landmarks.
	Truth, Found []face.Point
}

// Thumbnail is a picture made ready for the page.
type Thumbnail struct {
	Name   string
	Source template.URL
	// Region is the part of the picture that it shows, and Dot the radius of a landmark.
	Region face.Box
	Dot    float32
}

// Thumbnail reads the file.
func (p Picture) Thumbnail() (Thumbnail, error) {
	picture, err := photo.Read(p.File)
	if err != nil {
		return Thumbnail{}, fmt.Errorf("%s: %w", p.File, err)
	}
	box, growth := p.Face, float32(surroundings)
	if box.Area() == 0 {
		box, growth = picture.Bounds(), 1
	}
	side := min(growth*max(box.W, box.H), float32(max(picture.Width, picture.Height)))
	region, crop := face.BoxAround(box.Centre(), side, side), face.NewImage(thumbnailSide, thumbnailSide)
	// Slide it inside the picture, where it fits.
	region.X = max(0, min(region.X, float32(picture.Width)-side))
	region.Y = max(0, min(region.Y, float32(picture.Height)-side))
	raster.WarpSmooth(crop, picture, raster.Stretch(region, thumbnailSide, thumbnailSide))
	return Thumbnail{
		Name:   filepath.Join(filepath.Base(filepath.Dir(p.File)), filepath.Base(p.File)),
		Source: template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(photo.JPEG(crop))),
		Region: region, Dot: side / 130,
	}, nil
}
