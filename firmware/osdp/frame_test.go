package osdp

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func unhex(text string) []byte {
	b, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return b
}

func TestFrames(t *testing.T) {
	for text, f := range map[string]frame{
		"530008000460ebaa": {crc: true, message: message{code: cmdPoll}},
		"53800800044059ac": {address: fromPD, crc: true, message: ack},
		"5365080001610cd2": {address: 0x65, sequence: 1, message: message{cmdID, []byte{0x0c}}},
	} {
		require.Equal(t, text, hex.EncodeToString(f.bytes()))
	}
}

func TestAnyFlippedBitSpoilsAFrame(t *testing.T) {
	for _, crc := range []bool{false, true} {
		sound := frame{address: 5, sequence: 2, crc: crc, message: message{cmdBuzzer, []byte{0, 2, 1, 1, 3}}}.bytes()
		for bit := range 8 * len(sound) {
			spoilt := bytes.Clone(sound)
			spoilt[bit/8] ^= 1 << (bit % 8)
			require.Empty(t, new(scanner).scan(spoilt), "bit %d", bit)
		}
	}
}

func TestFramesAreFoundAmongWreckageInAnyChunks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var want, got [][]byte
		for range rapid.IntRange(1, 6).Draw(t, "frames") {
			whole := frame{
				address: rapid.Byte().Draw(t, "address"), sequence: rapid.ByteMax(3).Draw(t, "sequence"), crc: true,
				message: message{rapid.Byte().Draw(t, "code"), rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "data")},
			}.bytes()
			cut := whole[:rapid.IntRange(0, len(whole)-3).Draw(t, "cut")]
			noise := rapid.SampledFrom([]string{"", "ff", "53", "5353", "5305a00504", "5305ffff04"}).Draw(t, "noise")
			stream, want = slices.Concat(stream, cut, unhex(noise), whole), append(want, whole)
		}
		var s scanner
		for chunk := range slices.Chunk(stream, rapid.IntRange(1, len(stream)).Draw(t, "chunk")) {
			for _, f := range s.scan(chunk) {
				got = append(got, f.bytes())
			}
		}
		require.Equal(t, want, got)
	})
}

func FuzzScanner(f *testing.F) {
	f.Add(unhex("ff530008000460ebaa5305a0050453800800044059ac"), uint8(3))
	f.Add(frame{block: []byte{blockCommand}, message: message{code: cmdPoll}, mac: []byte{1, 2, 3, 4}}.bytes(), uint8(0))
	f.Add(bytes.Repeat(unhex("5305a00504"), 400), uint8(255))
	f.Fuzz(func(t *testing.T, stream []byte, chunkSize uint8) {
		var s scanner
		unread := stream
		for chunk := range slices.Chunk(stream, 1+int(chunkSize)) {
			for _, found := range s.scan(chunk) {
				// A MAC is checked against the frame as written again, so that must be what came.
				var came bool
				_, unread, came = bytes.Cut(unread, found.bytes())
				require.True(t, came)
			}
			require.Less(t, len(s.pending), maxFrame)
		}
	})
}
