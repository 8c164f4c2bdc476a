#include "go_asm.h"
#include "textflag.h"

// The twin of block_arm64.s. X0 to X7 are the sums of the eight rows.

#define ADD_ROW(offset, sum) \
	MOVOU    offset(R8)(AX*1), X9; \
	PMULHRSW X8, X9;               \
	PADDW    X9, sum

#define STORE_ROWS(upper, lower) \
	PSRAW    $const_point, upper; \
	PSRAW    $const_point, lower; \
	PACKUSWB lower, upper;        \
	MOVQ     upper, (DI);         \
	MOVHPS   upper, (DI)(DX*1);   \
	LEAQ     (DI)(DX*2), DI

// func renderVectors(pix *byte, stride int, terms []term)
TEXT ·renderVectors(SB), NOSPLIT, $0-40
	MOVQ pix+0(FP), DI
	MOVQ stride+8(FP), DX
	MOVQ terms_base+16(FP), SI
	MOVQ terms_len+24(FP), CX
	LEAQ ·waves(SB), R8

	MOVQ   $(const_midGrey*0x10001), AX
	MOVQ   AX, X0
	PSHUFD $0, X0, X0
	MOVO   X0, X1
	MOVO   X0, X2
	MOVO   X0, X3
	MOVO   X0, X4
	MOVO   X0, X5
	MOVO   X0, X6
	MOVO   X0, X7

term:
	MOVWLZX term_strength(SI), AX
	MOVQ    AX, X8
	PSHUFLW $0, X8, X8
	PSHUFD  $0, X8, X8
	MOVWLZX term_wave(SI), AX
	SHLQ    $7, AX
	ADD_ROW(0, X0)
	ADD_ROW(16, X1)
	ADD_ROW(32, X2)
	ADD_ROW(48, X3)
	ADD_ROW(64, X4)
	ADD_ROW(80, X5)
	ADD_ROW(96, X6)
	ADD_ROW(112, X7)
	ADDQ    $term__size, SI
	DECQ    CX
	JNZ     term

	STORE_ROWS(X0, X1)
	STORE_ROWS(X2, X3)
	STORE_ROWS(X4, X5)
	STORE_ROWS(X6, X7)
	RET
