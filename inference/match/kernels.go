package match

import "math/bits"

// A search spends its time in two loops. These are the plain forms, which the
// tests hold equal to the assembly.

// plainDistances counts the signs in which each row differs from the probe.
func plainDistances(probe *signs, rows []signs, out []uint16) {
	for i := range rows {
		differ := 0
		for j, word := range &rows[i] {
			differ += bits.OnesCount64(word ^ probe[j])
		}
		out[i] = uint16(differ)
	}
}

// plainDot multiplies signed bytes, none of which is -128, and sums the products.
func plainDot(a, b []byte) (sum int32) {
	for i, x := range a {
		sum += int32(int8(x)) * int32(int8(b[i]))
	}
	return sum
}
