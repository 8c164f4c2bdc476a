package journal

import (
	"bytes"
	"hash/crc64"
	"slices"
)

// A summary of some records lets a search pass them by. It has their earliest
// and their latest time, and a Bloom filter of the values of their fields.
const (
	timeSize    = len(`"2006-01-02T15:04:05.000Z"`)
	filterBits  = 8192
	summarySize = 2*timeSize + filterBits/8
)

var checksums = crc64.MakeTable(crc64.ISO)

// bitsOf chooses a value's bits in the filter. Whatever follows its first inner quote does not count.
func bitsOf(key string, value []byte) [3]uint64 {
	text, _, _ := bytes.Cut(value[min(1, len(value)):], []byte(`"`))
	// Multiplying spreads the checksum of a short text over the upper bits.
	sum := crc64.Update(uint64(len(key))<<8|uint64(key[0]), checksums, text) * 0x9e3779b97f4a7c15
	return [3]uint64{sum >> 51, sum >> 38 % filterBits, sum >> 25 % filterBits}
}

func summarise(records [][]byte) []byte {
	summary := make([]byte, summarySize)
	earliest, latest, filter := summary[:timeSize], summary[timeSize:2*timeSize], summary[2*timeSize:]
	for i, record := range records {
		at := timeOf(record)
		if i == 0 || bytes.Compare(at, earliest) < 0 {
			copy(earliest, at)
		}
		if bytes.Compare(at, latest) > 0 {
			copy(latest, at)
		}
		for _, key := range []string{typeKey, cameraKey, doorKey, personKey} {
			for _, bit := range bitsOf(key, valueOf(record, key)) {
				filter[bit/8] |= 1 << (bit % 8)
			}
		}
	}
	return summary
}

// mayFit is false only if none of a summary's records fits.
func (s sieve) mayFit(summary []byte) bool {
	earliest, latest, filter := summary[:timeSize], summary[timeSize:2*timeSize], summary[2*timeSize:]
	return s.meets(earliest, latest) && s.hasEach(func(key string, value []byte) bool {
		bits := bitsOf(key, value)
		return !slices.ContainsFunc(bits[:], func(bit uint64) bool { return filter[bit/8]&(1<<(bit%8)) == 0 })
	})
}
