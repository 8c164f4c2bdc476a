#include "textflag.h"

// Go's assembler has no names for these. They take registers' numbers.
#define MLA(m, n, d)    WORD $(0x4ea09400 | (m)<<16 | (n)<<5 | (d)) // d.4S += n.4S * m.4S
#define UMLAL(m, n, d)  WORD $(0x2e608000 | (m)<<16 | (n)<<5 | (d)) // d.4S += n.4H * m.4H
#define UMLAL2(m, n, d) WORD $(0x6e608000 | (m)<<16 | (n)<<5 | (d)) // likewise, of the upper halves
#define SQXTUN(n, d)    WORD $(0x2e212800 | (n)<<5 | (d))           // d.8B = n.8H, held to 0..255

#define SPREAD(value, v) \
	MOVD value, R5; \
	VDUP R5, v.S4

// CHROMA reads four samples into v, with zero for no colour.
#define CHROMA(from, f, v) \
	FMOVS.P 4(from), f; \
	VUXTL   v.B8, v.H8; \
	VUXTL   v.H4, v.S4; \
	VSUB    V16.S4, v.S4, v.S4

// SHADE turns four tints in v, whose number is n, into eight bytes of one colour.
#define SHADE(v, n) \
	VTRN2 v.H8, v.H8, v.H8;  \
	VADD  V5.H8, v.H8, v.H8; \
	SQXTUN(n, n)

// func vectorConvert(to, luma, cbs, crs []byte)
TEXT ·vectorConvert(SB), NOSPLIT, $0-96
	MOVD to_base+0(FP), R0
	MOVD luma_base+24(FP), R1
	MOVD luma_len+32(FP), R2
	MOVD cbs_base+48(FP), R3
	MOVD crs_base+72(FP), R4
	CBZ  R2, done
	SPREAD($128, V16)
	SPREAD($32768, V17)
	SPREAD($116130, V18)
	SPREAD($-22554, V19)
	SPREAD($-46802, V20)
	SPREAD($91881, V21)

eight:
	CHROMA(R3, F3, V3)
	CHROMA(R4, F4, V4)
	VLD1.P 8(R1), [V5.B8]
	VUXTL  V5.B8, V5.H8
	VMOV   V17.B16, V0.B16
	VMOV   V17.B16, V1.B16
	VMOV   V17.B16, V2.B16
	MLA(18, 3, 0)
	MLA(19, 3, 1)
	MLA(21, 4, 2)
	MLA(20, 4, 1)
	SHADE(V0, 0)
	SHADE(V1, 1)
	SHADE(V2, 2)
	VST3.P [V0.B8, V1.B8, V2.B8], 24(R0)
	SUBS   $8, R2
	BNE    eight

done:
	RET

// func vectorAdd(sums []uint32, row []byte, weight int)
TEXT ·vectorAdd(SB), NOSPLIT, $0-56
	MOVD sums_base+0(FP), R0
	MOVD row_base+24(FP), R1
	MOVD row_len+32(FP), R2
	MOVD weight+48(FP), R3
	CBZ  R2, done
	VDUP R3, V3.H8

eight:
	VLD1.P 8(R1), [V2.B8]
	VUXTL  V2.B8, V2.H8
	VLD1   (R0), [V0.S4, V1.S4]
	UMLAL(3, 2, 0)
	UMLAL2(3, 2, 1)
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUBS   $8, R2
	BNE    eight

done:
	RET
