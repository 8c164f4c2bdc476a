#include "textflag.h"

// The twin of run_arm64.s. With a weight in bits 7 to 14, a rounded high
// product is blend's own arithmetic: a + ((b-a)*weight + 128) >> 8.

// func blendRunAVX(out, pix []byte, stride int, at, step place)
TEXT ·blendRunAVX(SB), NOSPLIT, $0-88
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ pix_base+24(FP), SI
	MOVQ stride+48(FP), DX
	MOVQ at_x+56(FP), R8
	MOVQ at_y+64(FP), R9
	MOVQ step_x+72(FP), R10
	MOVQ step_y+80(FP), R11
	ADDQ DI, CX

	// X8 is the place's fractions and X9 the step's, with the weights in their upper halves.
	VMOVD   R8, X8
	VPINSRD $1, R9, X8, X8
	VPSLLD  $7, X8, X8
	VMOVD   R10, X9
	VPINSRD $1, R11, X9, X9
	VPSLLD  $7, X9, X9
	MOVQ    $0x7f8000007f800000, AX
	VMOVQ   AX, X10
	MOVQ    $0x0706070607060706, AX
	VMOVQ   AX, X11
	VPSHUFD $0, X11, X11

pixel:
	MOVQ  R9, AX
	SARQ  $24, AX
	IMULQ DX, AX
	MOVQ  R8, BX
	SARQ  $24, BX
	LEAQ  (BX)(BX*2), BX
	ADDQ  SI, AX
	ADDQ  BX, AX

	VPAND     X10, X8, X2
	VPSHUFLW  $0x55, X2, X3   // across
	VPSHUFB   X11, X2, X2     // down
	VPMOVZXBW (AX), X0
	VPMOVZXBW (AX)(DX*1), X1
	VPSUBW    X0, X1, X1
	VPMULHRSW X2, X1, X1
	VPADDW    X1, X0, X0
	VPSRLDQ   $6, X0, X1      // the pixel to the right
	VPSUBW    X0, X1, X1
	VPMULHRSW X3, X1, X1
	VPADDW    X1, X0, X0
	VPACKUSWB X0, X0, X0
	VMOVD     X0, (DI)

	VPADDD X9, X8, X8
	ADDQ   R10, R8
	ADDQ   R11, R9
	ADDQ   $3, DI
	CMPQ   DI, CX
	JB     pixel
	RET

// func halveRunAVX(out, pix []byte, stride int)
TEXT ·halveRunAVX(SB), NOSPLIT, $0-56
	MOVQ  out_base+0(FP), DI
	MOVQ  out_len+8(FP), CX
	MOVQ  pix_base+24(FP), SI
	MOVQ  stride+48(FP), DX
	ADDQ  DI, CX
	MOVQ  $0x080706020100, AX // where the two pixels' bytes end up
	VMOVQ AX, X2

pair:
	VMOVDQU (SI), X0
	VPAVGB  (SI)(DX*1), X0, X0
	VPSRLDQ $3, X0, X1
	VPAVGB  X1, X0, X0
	VPSHUFB X2, X0, X0
	VMOVQ   X0, (DI)
	ADDQ    $12, SI
	ADDQ    $6, DI
	CMPQ    DI, CX
	JB      pair
	RET
