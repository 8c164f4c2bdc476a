package espdl_test

import (
	"encoding/binary"
	"slices"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/stretchr/testify/require"

	"lintel/inference/convert/converttest"
	"lintel/inference/convert/espdl"
)

type offset = flatbuffers.UOffsetT

// file is one pointwise convolution from 3 channels to 16, whose stored weights count up from 0 in halves.
func file() []byte {
	b := flatbuffers.NewBuilder(0)
	vector := func(values any, size int) offset {
		data, _ := binary.Append(nil, binary.LittleEndian, values)
		b.StartVector(size, len(data)/size, size)
		for _, v := range slices.Backward(data) {
			b.PlaceByte(v)
		}
		return b.EndVector(len(data) / size)
	}
	table := func(references map[int]offset, numberSlot int, number int64) offset {
		b.StartObject(16)
		for slot := range 16 {
			b.PrependUOffsetTSlot(slot, references[slot], 0)
		}
		b.PrependInt64Slot(numberSlot, number, 0)
		return b.EndObject()
	}
	list := func(items ...offset) offset { return b.CreateVectorOfTables(items) }
	text := b.CreateString
	named := func(name string) offset { return list(table(map[int]offset{0: text(name)}, 0, 0)) }

	var weights [48]int8
	for i := range weights {
		weights[i] = int8(i)
	}
	filters := table(map[int]offset{0: vector([]int64{1, 1, 3, 16}, 8), 6: text("w"), 8: vector(weights, 16), 13: vector([]int64{-1}, 8)}, 1, 3)
	group := table(map[int]offset{0: text("group")}, 5, 1)
	conv := table(map[int]offset{0: list(text("in"), text("w")), 1: list(text("out")), 3: text("Conv"), 5: list(group)}, 0, 0)
	graph := table(map[int]offset{0: list(conv), 2: list(filters), 4: named("in"), 5: named("out")}, 0, 0)
	b.Finish(table(map[int]offset{7: graph}, 0, 0))
	return slices.Concat([]byte("EDL2"), make([]byte, 12), b.FinishedBytes())
}

func TestReadUnpacksFilters(t *testing.T) {
	g, err := espdl.Read(file(), 1, 1)
	require.NoError(t, err)
	got := converttest.Outputs(g, []float32{0, 1, 0})
	require.Len(t, got, 16)
	for channel, v := range got {
		require.Equal(t, float32(16+channel)/2, v)
	}
}

func TestDamageGivesErrorsAndNoPanic(t *testing.T) {
	good := file()
	for length := range len(good) / 2 {
		_, err := espdl.Read(good[:length], 1, 1)
		require.Error(t, err)
	}
	for i := range good {
		for _, b := range []byte{0, 1, 0x7f, 0xff} {
			damaged := slices.Clone(good)
			damaged[i] = b
			require.NotPanics(t, func() { _, _ = espdl.Read(damaged, 1, 1) })
		}
	}
	good[4] = 1
	_, err := espdl.Read(good, 1, 1)
	require.ErrorContains(t, err, "encrypted")
}
