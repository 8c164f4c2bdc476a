#include "go_asm.h"
#include "textflag.h"

// The twin of block_amd64.s. V0 to V7 are the sums of the eight rows.

// Go's assembler has no names for these. They take a register's number.
#define TIMES_STRENGTH(n) WORD $(0x4f48d000 | (n)<<5 | (n))                   // sqrdmulh n.8h, n.8h, v8.h[0]
#define TO_BYTES(n)       WORD $(0x2f008400 | (16-const_point)<<16 | (n)<<5 | (n)) // sqshrun n.8b, n.8h, #point

#define STORE_ROW(n, f) \
	TO_BYTES(n);   \
	FMOVD f, (R0); \
	ADD   R1, R0

// func renderVectors(pix *byte, stride int, terms []term)
TEXT ·renderVectors(SB), NOSPLIT, $0-40
	MOVD pix+0(FP), R0
	MOVD stride+8(FP), R1
	MOVD terms_base+16(FP), R2
	MOVD terms_len+24(FP), R3
	MOVD $·waves(SB), R4

	MOVD $const_midGrey, R5
	VDUP R5, V0.H8
	VMOV V0.B16, V1.B16
	VMOV V0.B16, V2.B16
	VMOV V0.B16, V3.B16
	VMOV V0.B16, V4.B16
	VMOV V0.B16, V5.B16
	VMOV V0.B16, V6.B16
	VMOV V0.B16, V7.B16

term:
	MOVHU   term_wave(R2), R5
	FMOVS.P term__size(R2), F8
	ADD     R5<<7, R4, R5
	VLD1.P  64(R5), [V16.H8, V17.H8, V18.H8, V19.H8]
	VLD1    (R5), [V20.H8, V21.H8, V22.H8, V23.H8]
	TIMES_STRENGTH(16)
	TIMES_STRENGTH(17)
	TIMES_STRENGTH(18)
	TIMES_STRENGTH(19)
	TIMES_STRENGTH(20)
	TIMES_STRENGTH(21)
	TIMES_STRENGTH(22)
	TIMES_STRENGTH(23)
	VADD    V16.H8, V0.H8, V0.H8
	VADD    V17.H8, V1.H8, V1.H8
	VADD    V18.H8, V2.H8, V2.H8
	VADD    V19.H8, V3.H8, V3.H8
	VADD    V20.H8, V4.H8, V4.H8
	VADD    V21.H8, V5.H8, V5.H8
	VADD    V22.H8, V6.H8, V6.H8
	VADD    V23.H8, V7.H8, V7.H8
	SUBS    $1, R3
	BNE     term

	STORE_ROW(0, F0)
	STORE_ROW(1, F1)
	STORE_ROW(2, F2)
	STORE_ROW(3, F3)
	STORE_ROW(4, F4)
	STORE_ROW(5, F5)
	STORE_ROW(6, F6)
	STORE_ROW(7, F7)
	RET
