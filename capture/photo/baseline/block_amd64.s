#include "go_asm.h"
#include "textflag.h"

// The twin of block_arm64.s. Y0 to Y3 are the sums of two rows each.

#define ADD_ROWS(offset, sums) \
	VPMULHRSW offset(R8)(AX*1), Y4, Y5; \
	VPADDW    Y5, sums, sums

// Packing leaves the first and third of four rows in the lower half.
#define STORE_ROWS(upper, lower) \
	VPSRAW       $const_point, upper, upper; \
	VPSRAW       $const_point, lower, lower; \
	VPACKUSWB    lower, upper, Y4;           \
	VEXTRACTI128 $1, Y4, X5;                 \
	VMOVQ        X4, (DI);                   \
	VMOVQ        X5, (DI)(DX*1);             \
	LEAQ         (DI)(DX*2), DI;             \
	VMOVHPS      X4, (DI);                   \
	VMOVHPS      X5, (DI)(DX*1);             \
	LEAQ         (DI)(DX*2), DI

// func renderVectors(pix *byte, stride int, terms []term)
TEXT ·renderVectors(SB), NOSPLIT, $0-40
	MOVQ pix+0(FP), DI
	MOVQ stride+8(FP), DX
	MOVQ terms_base+16(FP), SI
	MOVQ terms_len+24(FP), CX
	LEAQ ·waves(SB), R8

	MOVQ         $const_midGrey, AX
	VMOVQ        AX, X0
	VPBROADCASTW X0, Y0
	VMOVDQA      Y0, Y1
	VMOVDQA      Y0, Y2
	VMOVDQA      Y0, Y3

term:
	VPBROADCASTW term_strength(SI), Y4
	MOVWLZX      term_wave(SI), AX
	SHLQ         $7, AX
	ADD_ROWS(0, Y0)
	ADD_ROWS(32, Y1)
	ADD_ROWS(64, Y2)
	ADD_ROWS(96, Y3)
	ADDQ         $term__size, SI
	DECQ         CX
	JNZ          term

	STORE_ROWS(Y0, Y1)
	STORE_ROWS(Y2, Y3)
	VZEROUPPER
	RET
