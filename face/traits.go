package face

// Traits say what kind of view an embedding was made from. A comparison's
// threshold follows the traits of both sides.
type Traits struct {
	// Width is the face's width in its picture, in pixels.
	Width float32 `json:"width"`
	// Quality runs from 0, barely usable, to 1.
	Quality float32 `json:"quality"`
	// Clarity is how strongly the embedder answered: near 1 for a good portrait.
	Clarity float32 `json:"clarity"`
	Masked  bool    `json:"masked,omitempty"`
	// Grey is set for a picture without colour, such as an infrared one.
	Grey bool `json:"grey,omitempty"`
	// Posed is set for a portrait whose face is large and finely detailed.
	Posed bool `json:"posed,omitempty"`
	// Video is set for a frame of a camera or a clip.
	Video bool `json:"video,omitempty"`
	// Picture is the width and height of the whole picture.
	Picture [2]int `json:"picture"`
	Tone    Tone   `json:"tone"`
}

// Tone is how a camera and its light rendered a face.
type Tone struct {
	// Brightness is the inner face's mean grey level and Contrast its deviation, from 0 to 255.
	Brightness float32 `json:"brightness"`
	Contrast   float32 `json:"contrast"`
	// Skin is the colour of the inner face, and Shade that of the dark parts around it.
	Skin  Tint `json:"skin"`
	Shade Tint `json:"shade"`
}

// Tint is a colour whatever its brightness: the logarithms of its red and of its
// blue over its green.
type Tint [2]float32
