#include "textflag.h"

// Puts the upper half of each word of four bytes into both halves.
DATA upper<>+0(SB)/8, $0x0706070603020302
DATA upper<>+8(SB)/8, $0x0f0e0f0e0b0a0b0a
GLOBL upper<>(SB), RODATA|NOPTR, $16

// Where eight blues and eight greens, and then eight reds, lie in 24 bytes.
DATA blueGreen<>+0(SB)/8, $0x0a02800901800800
DATA blueGreen<>+8(SB)/8, $0x05800c04800b0380
DATA blueGreen<>+16(SB)/8, $0x800f07800e06800d
DATA blueGreen<>+24(SB)/8, $0x8080808080808080
GLOBL blueGreen<>(SB), RODATA|NOPTR, $32
DATA red<>+0(SB)/8, $0x8080018080008080
DATA red<>+8(SB)/8, $0x8004808003808002
DATA red<>+16(SB)/8, $0x0780800680800580
DATA red<>+24(SB)/8, $0x8080808080808080
GLOBL red<>(SB), RODATA|NOPTR, $32

#define SPREAD(value, x, y) \
	MOVQ         value, AX; \
	VMOVQ        AX, x;     \
	VPBROADCASTD x, y

// SHADE turns eight tints in y into sixteen values of one colour.
#define SHADE(y) \
	VPADDD  Y6, y, y;  \
	VPSHUFB Y11, y, y; \
	VPADDW  Y3, y, y

// func vectorConvert(to, luma, cbs, crs []byte)
TEXT ·vectorConvert(SB), NOSPLIT, $0-96
	MOVQ  to_base+0(FP), DI
	MOVQ  luma_base+24(FP), SI
	MOVQ  luma_len+32(FP), CX
	MOVQ  cbs_base+48(FP), R8
	MOVQ  crs_base+72(FP), R9
	TESTQ CX, CX
	JZ    done
	SPREAD($128, X5, Y5)
	SPREAD($32768, X6, Y6)
	SPREAD($116130, X7, Y7)
	SPREAD($-22554, X8, Y8)
	SPREAD($-46802, X9, Y9)
	SPREAD($91881, X10, Y10)
	VBROADCASTI128 upper<>(SB), Y11
	VBROADCASTI128 blueGreen<>(SB), Y12
	VBROADCASTI128 blueGreen<>+16(SB), Y13
	VBROADCASTI128 red<>(SB), Y14
	VBROADCASTI128 red<>+16(SB), Y15

sixteen:
	VPMOVZXBD    (R8), Y0
	VPMOVZXBD    (R9), Y2
	VPSUBD       Y5, Y0, Y0
	VPSUBD       Y5, Y2, Y2
	VPMULLD      Y8, Y0, Y1
	VPMULLD      Y9, Y2, Y3
	VPADDD       Y3, Y1, Y1
	VPMULLD      Y7, Y0, Y0
	VPMULLD      Y10, Y2, Y2
	VPMOVZXBW    (SI), Y3
	SHADE(Y0)
	SHADE(Y1)
	SHADE(Y2)
	VPACKUSWB    Y1, Y0, Y0
	VPACKUSWB    Y2, Y2, Y2
	VPSHUFB      Y12, Y0, Y3
	VPSHUFB      Y14, Y2, Y4
	VPOR         Y4, Y3, Y3
	VPSHUFB      Y13, Y0, Y0
	VPSHUFB      Y15, Y2, Y2
	VPOR         Y2, Y0, Y0
	VMOVDQU      X3, (DI)
	VMOVQ        X0, 16(DI)
	VEXTRACTI128 $1, Y3, 24(DI)
	VEXTRACTI128 $1, Y0, X0
	VMOVQ        X0, 40(DI)
	ADDQ         $48, DI
	ADDQ         $16, SI
	ADDQ         $8, R8
	ADDQ         $8, R9
	SUBQ         $16, CX
	JNZ          sixteen
	VZEROUPPER

done:
	RET

// func vectorAdd(sums []uint32, row []byte, weight int)
TEXT ·vectorAdd(SB), NOSPLIT, $0-56
	MOVQ  sums_base+0(FP), DI
	MOVQ  row_base+24(FP), SI
	MOVQ  row_len+32(FP), CX
	TESTQ CX, CX
	JZ    done
	SPREAD(weight+48(FP), X1, Y1)

eight:
	VPMOVZXBD (SI), Y0
	VPMULLD   Y1, Y0, Y0
	VPADDD    (DI), Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $8, SI
	ADDQ      $32, DI
	SUBQ      $8, CX
	JNZ       eight
	VZEROUPPER

done:
	RET
