#include "textflag.h"

// The twin of run_amd64.s, which explains the arithmetic. Go's assembler lacks
// the instructions that are given as words.

// func blendRun(out, pix []byte, stride int, at, step place)
TEXT ·blendRun(SB), NOSPLIT, $0-88
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD pix_base+24(FP), R2
	MOVD stride+48(FP), R3
	MOVD at_x+56(FP), R4
	MOVD at_y+64(FP), R5
	MOVD step_x+72(FP), R6
	MOVD step_y+80(FP), R7
	ADD  R0, R1

	// V8 is the place's fractions and V9 the step's, with the weights in their upper halves.
	VMOV R4, V8.S[0]
	VMOV R5, V8.S[1]
	VSHL $7, V8.S2, V8.S2
	VMOV R6, V9.S[0]
	VMOV R7, V9.S[1]
	VSHL $7, V9.S2, V9.S2
	MOVD $0x7f800000, R8
	VDUP R8, V10.S2

pixel:
	ASR  $24, R5, R8
	MADD R3, R2, R8, R8
	ASR  $24, R4, R9
	ADD  R9<<1, R9, R9
	ADD  R9, R8

	VAND  V10.B8, V8.B8, V2.B8
	FMOVD (R8), F0
	FMOVD (R8)(R3), F1
	WORD $0x2e202021                  // usubl v1.8h, v1.8b, v0.8b
	WORD $0x4f72d021                  // sqrdmulh v1.8h, v1.8h, v2.h[3]: down
	WORD $0x2e201020                  // uaddw v0.8h, v1.8h, v0.8b
	VEXT  $6, V0.B16, V0.B16, V1.B16  // the pixel to the right
	VSUB  V0.H8, V1.H8, V1.H8
	WORD $0x4f52d021                  // sqrdmulh v1.8h, v1.8h, v2.h[1]: across
	VADD  V1.H8, V0.H8, V0.H8
	WORD $0x0e212800                  // xtn v0.8b, v0.8h
	FMOVS.P F0, 3(R0)

	VADD V9.S2, V8.S2, V8.S2
	ADD  R6, R4
	ADD  R7, R5
	CMP  R1, R0
	BLO  pixel
	RET

// func halveRun(out, pix []byte, stride int)
TEXT ·halveRun(SB), NOSPLIT, $0-56
	MOVD  out_base+0(FP), R0
	MOVD  out_len+8(FP), R1
	MOVD  pix_base+24(FP), R2
	MOVD  stride+48(FP), R3
	ADD   R0, R1
	ADD   R2, R3
	MOVD  $0x080706020100, R8
	FMOVD R8, F2

pair:
	FMOVQ.P 12(R2), F0
	FMOVQ.P 12(R3), F1
	WORD    $0x6e211400                // urhadd v0.16b, v0.16b, v1.16b
	VEXT    $3, V0.B16, V0.B16, V1.B16
	WORD    $0x6e211400                // likewise
	VTBL    V2.B8, [V0.B16], V0.B8
	FMOVD.P F0, 6(R0)
	CMP     R1, R0
	BLO     pair
	RET
