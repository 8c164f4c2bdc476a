package models

import (
	"fmt"
	"regexp"
	"strconv"
)

// Shape is a network at one size of input.
type Shape struct {
	ID     ID  `json:"network"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// String is such as mbf-112x112, or the ID alone if there is no size.
func (s Shape) String() string {
	if s.Width == 0 {
		return string(s.ID)
	}
	return fmt.Sprintf("%s-%dx%d", s.ID, s.Width, s.Height)
}

var shapeText = regexp.MustCompile(`^(.+)-(\d{1,6})x(\d{1,6})$`)

// ParseShape reads what String writes. An ID alone has its usual size.
func (l *Library) ParseShape(text string) (Shape, error) {
	shape := l.Usual(ID(text))
	if parts := shapeText.FindStringSubmatch(text); parts != nil && shape.Width == 0 {
		shape.ID = ID(parts[1])
		shape.Width, _ = strconv.Atoi(parts[2])
		shape.Height, _ = strconv.Atoi(parts[3])
	}
	return shape, l.Check(shape)
}

// Networks lists those that recognition runs.
func (l *Library) Networks() []ID {
	return []ID{FaceBoxes, YuNet, PFLD, Mask, l.embedder.ID, FASNetV2, FASNetV1SE}
}

// Usual is the size at which a door most often runs a network.
func (l *Library) Usual(id ID) Shape {
	s, _ := l.lookUp(id)
	return s.usualShape(id)
}

func (s source) usualShape(id ID) Shape {
	if side := s.embedder.Side; side != 0 {
		return Shape{id, side, side}
	}
	return Shape{id, s.usual[0], s.usual[1]}
}

// Resizable reports whether a network takes more than one size.
func (l *Library) Resizable(id ID) bool {
	s, _ := lookUp(id)
	return s.stride != 0
}

// Check says why there is no such network, or why it cannot take that size.
func (l *Library) Check(shape Shape) error {
	s, err := l.lookUp(shape.ID)
	id, width, height, usual := shape.ID, shape.Width, shape.Height, s.usualShape(shape.ID)
	switch {
	case err != nil || shape == usual:
		return err
	case s.stride == 0:
		return fmt.Errorf("%s takes %dx%d only", id, usual.Width, usual.Height)
	case min(width, height) < s.stride || max(width, height) > MaxSide || width%s.stride != 0 || height%s.stride != 0:
		return fmt.Errorf("%s cannot take %dx%d: each side must be a multiple of %d, up to %d", id, width, height, s.stride, MaxSide)
	}
	return nil
}
