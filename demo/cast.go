package main

import "lintel/download"

// Intel's sample videos, CC-BY-4.0.
const clipsAt = "intel-iot-devkit/sample-videos/57978890822836f2b4743852f04f62fc511757e4/asl_gestures/"

// actor is someone in the demo: enrolled from one clip, and seen at the door in another.
type actor struct {
	// name is empty for the stranger.
	name          string
	enrol, arrive download.File
}

var cast = []actor{
	{
		name:   "Person A",
		enrol:  download.File{Path: clipsAt + "again.mkv", Size: 205376, SHA256: "e6c640c718e26f2ace77fd36cade8cd10d0ccfc27fa59ce1e6be549e9235f882"},
		arrive: download.File{Path: clipsAt + "brother.mkv", Size: 199188, SHA256: "f856ae0909b8045edf8ca447f7cb9d6e070a5073e3bea76d8ea8ce615ce99317"},
	},
	{
		name:   "Person B",
		enrol:  download.File{Path: clipsAt + "milk.mkv", Size: 118191, SHA256: "86e4de796b29a0b65f7ade6aa0c4fd10be6d7f40def7c3bde73a821a63ce0518"},
		arrive: download.File{Path: clipsAt + "sorry.mkv", Size: 193822, SHA256: "c3fa8df84bc29410baa6afe7b649f4bd4691a38de2c7a11e6dc605f73622f0f8"},
	},
	{
		arrive: download.File{Path: clipsAt + "want.mkv", Size: 166580, SHA256: "788fe01c04420605fbe56b905b64444f75ebee7e4831213d00406bc50a6f2b0a"},
	},
	{
		name:   "Person C",
		enrol:  download.File{Path: clipsAt + "book.mkv", Size: 265099, SHA256: "6ddf59ef6c4fdb6907802c33dec01ed5db2e0401ecf4f3b68c6c78fede62b4dc"},
		arrive: download.File{Path: clipsAt + "walk.mkv", Size: 250749, SHA256: "395c10f2ce5c8e6cf6545ce35c47b4b7124f8579099dda3646b04694a0b36be7"},
	},
}
