#include "textflag.h"

// Go's assembler has no names for these. They take registers' numbers.
#define SMULL(m, n, d)  WORD $(0x0e20c000 | (m)<<16 | (n)<<5 | (d)) // d.8H = n.8B * m.8B
#define SMLAL2(m, n, d) WORD $(0x4e208000 | (m)<<16 | (n)<<5 | (d)) // d.8H += the upper halves' products
#define SADALP(n, d)    WORD $(0x4e606800 | (n)<<5 | (d))           // d.4S += the pairs of n.8H

// ROW leaves in v sixteen numbers, of at most 32, whose sum is the next row's distance.
#define ROW(v) \
	VLD1.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16]; \
	VEOR   V16.B16, V4.B16, V4.B16;                  \
	VEOR   V17.B16, V5.B16, V5.B16;                  \
	VEOR   V18.B16, V6.B16, V6.B16;                  \
	VEOR   V19.B16, V7.B16, V7.B16;                  \
	VCNT   V4.B16, V4.B16;                           \
	VCNT   V5.B16, V5.B16;                           \
	VCNT   V6.B16, V6.B16;                           \
	VCNT   V7.B16, V7.B16;                           \
	VADD   V5.B16, V4.B16, V4.B16;                   \
	VADD   V7.B16, V6.B16, V6.B16;                   \
	VADD   V6.B16, V4.B16, v.B16

// func vectorDistances(probe *signs, rows []signs, out []uint16)
TEXT ·vectorDistances(SB), NOSPLIT, $0-56
	MOVD probe+0(FP), R0
	MOVD rows_base+8(FP), R1
	MOVD rows_len+16(FP), R2
	MOVD out_base+32(FP), R3
	VLD1 (R0), [V16.B16, V17.B16, V18.B16, V19.B16]
	B    more

four:
	ROW(V0)
	ROW(V1)
	ROW(V2)
	ROW(V3)
	VADDP  V1.B16, V0.B16, V0.B16
	VADDP  V3.B16, V2.B16, V2.B16
	VADDP  V2.B16, V0.B16, V0.B16
	VUXTL2 V0.B16, V1.H8
	VUXTL  V0.B8, V0.H8
	VADDP  V1.H8, V0.H8, V0.H8
	VADDP  V0.H8, V0.H8, V0.H8
	VST1.P [V0.H4], 8(R3)

more:
	SUBS $4, R2
	BGE  four
	RET

// func vectorDot(a, b []byte) int32
TEXT ·vectorDot(SB), NOSPLIT, $0-52
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R2
	MOVD b_base+24(FP), R1
	VEOR V6.B16, V6.B16, V6.B16
	VEOR V7.B16, V7.B16, V7.B16
	B    more

next:
	VLD1.P 32(R0), [V0.B16, V1.B16]
	VLD1.P 32(R1), [V2.B16, V3.B16]
	SMULL(2, 0, 4)
	SMULL(3, 1, 5)
	SMLAL2(2, 0, 4)
	SMLAL2(3, 1, 5)
	SADALP(4, 6)
	SADALP(5, 7)

more:
	SUBS  $32, R2
	BGE   next
	VADD  V7.S4, V6.S4, V6.S4
	VADDV V6.S4, V6
	VMOV  V6.S[0], R0
	MOVW  R0, ret+48(FP)
	RET

// func prefetch(b []byte)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVD b_base+0(FP), R0
	MOVD b_len+8(FP), R1

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  line
	RET
