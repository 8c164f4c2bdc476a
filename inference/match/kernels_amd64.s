#include "textflag.h"

// How many bits each half byte has.
DATA ones<>+0(SB)/8, $0x0302020102010100
DATA ones<>+8(SB)/8, $0x0403030203020201
GLOBL ones<>(SB), RODATA|NOPTR, $16

// ONES replaces each byte of y with the number of its bits.
#define ONES(y) \
	VPSRLW  $4, y, Y6;   \
	VPAND   Y13, y, y;   \
	VPAND   Y13, Y6, Y6; \
	VPSHUFB y, Y12, y;   \
	VPSHUFB Y6, Y12, Y6; \
	VPADDB  Y6, y, y

// ROW leaves in y four numbers whose sum is a row's distance.
#define ROW(offset, y) \
	VPXOR   offset(SI), Y10, y;       \
	VPXOR   (offset+32)(SI), Y11, Y5; \
	ONES(y);                          \
	ONES(Y5);                         \
	VPADDB  Y5, y, y;                 \
	VPSADBW Y14, y, y

// func vectorDistances(probe *signs, rows []signs, out []uint16)
TEXT ·vectorDistances(SB), NOSPLIT, $0-56
	MOVQ           probe+0(FP), AX
	MOVQ           rows_base+8(FP), SI
	MOVQ           rows_len+16(FP), CX
	MOVQ           out_base+32(FP), DI
	VMOVDQU        (AX), Y10
	VMOVDQU        32(AX), Y11
	VBROADCASTI128 ones<>(SB), Y12
	MOVQ           $15, AX
	VMOVQ          AX, X13
	VPBROADCASTB   X13, Y13
	VPXOR          Y14, Y14, Y14
	JMP            more

four:
	ROW(0, Y0)
	ROW(64, Y1)
	ROW(128, Y2)
	ROW(192, Y3)
	VPSLLQ       $16, Y1, Y1
	VPSLLQ       $32, Y2, Y2
	VPSLLQ       $48, Y3, Y3
	VPOR         Y1, Y0, Y0
	VPOR         Y3, Y2, Y2
	VPOR         Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDW       X1, X0, X0
	VPSRLDQ      $8, X0, X1
	VPADDW       X1, X0, X0
	VMOVQ        X0, (DI)
	ADDQ         $256, SI
	ADDQ         $8, DI

more:
	SUBQ $4, CX
	JGE  four
	VZEROUPPER
	RET

// func vectorDot(a, b []byte) int32
TEXT ·vectorDot(SB), NOSPLIT, $0-52
	MOVQ     a_base+0(FP), SI
	MOVQ     a_len+8(FP), CX
	MOVQ     b_base+24(FP), DI
	VPXOR    Y0, Y0, Y0
	VPCMPEQW Y3, Y3, Y3
	VPSRLW   $15, Y3, Y3
	JMP      more

next:
	// One factor must be unsigned, so the other takes its sign.
	VMOVDQU    (SI), Y1
	VMOVDQU    (DI), Y2
	VPSIGNB    Y1, Y2, Y2
	VPABSB     Y1, Y1
	VPMADDUBSW Y2, Y1, Y1
	VPMADDWD   Y3, Y1, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $32, SI
	ADDQ       $32, DI

more:
	SUBQ         $32, CX
	JGE          next
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+48(FP)
	VZEROUPPER
	RET

// func prefetch(b []byte)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), CX

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JGT        line
	RET
