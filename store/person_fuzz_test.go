package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

// A record is authenticated before it is decoded, so what matters is that each one comes back as it was.
func FuzzPersonRecord(f *testing.F) {
	f.Add("Ada", "weights", []byte{1, 2, 3}, int64(1e18), uint16(112), uint8(2))
	f.Fuzz(func(t *testing.T, name, model string, codes []byte, nanoseconds int64, size uint16, templates uint8) {
		at := time.Unix(0, nanoseconds).UTC()
		p := Person{ID: "p", Name: name, Created: at}
		for i := range templates % 4 {
			p.Templates = append(p.Templates, Template{
				ID: name, Model: model, Added: at, Source: string(codes), Embedding: face.Packed{Step: float32(size), Codes: append([]byte{}, codes...)},
				Traits: face.Traits{Width: float32(size), Picture: [2]int{int(size), int(i)}, Masked: size&1 != 0, Video: size&2 != 0},
			})
		}
		require.Equal(t, p, decodePerson(p.ID, encodePerson(p)))

		crop := face.Image{Width: int(templates), Height: len(codes) / max(1, 3*int(templates)), Pix: codes}
		if encoded, err := encodeCrop(crop); err == nil && len(codes) > 0 {
			require.Equal(t, crop, decodeCrop(encoded))
		}
	})
}
