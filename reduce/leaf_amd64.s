//go:build !purego

#include "textflag.h"

// These follow portableSum step for step. SI and DI point at the inputs, CX has the bytes
// left, Y14 the flip, and the result ends up in X0.

// A term is loaded into t, by MOV, with the help of u and the flip f.
#define ITSELF(MOV, MUL, off, t, u, f)  MOV off(SI), t
#define PRODUCT(MOV, MUL, off, t, u, f) MOV off(SI), t; MOV off(DI), u; MUL u, t, t
#define FLIPPED(MOV, MUL, off, t, u, f) MOV off(SI), t; VXORPS f, t, t

// An operator takes x into acc, with the help of u. VMINPS gives its second operand for
// a NaN or for two zeros, so the bits of both orders together give the NaN or the -0.
#define PLUS(OP, x, acc, u)  OP x, acc, acc
#define LEAST(OP, x, acc, u) OP x, acc, u; OP acc, x, acc; VORPS u, acc, acc

#define STEP_Y(TERM, MUL, JOIN, OP, off, acc) TERM(VMOVUPS, MUL, off, Y8, Y9, Y14); JOIN(OP, Y8, acc, Y9)
#define STEP_Z(TERM, MUL, JOIN, OP, off, acc) TERM(VMOVUPS, MUL, off, Z8, Z9, Z14); JOIN(OP, Z8, acc, Z9)
#define ADVANCE(n) ADDQ $n, SI; ADDQ $n, DI; SUBQ $n, CX

#define FOLD_4(JOIN, OP) VMOVSHDUP X0, X1; JOIN(OP, X1, X0, X9)
#define FOLD_8(JOIN, OP)

#define KERNEL(TERM, MUL, JOIN, OP, SIZE, SCALAR, LAST_FOLD) \
	MOVQ xs+0(FP), SI \
	MOVQ ys+8(FP), DI \
	MOVQ bytes+16(FP), CX \
	VBROADCASTSD start+24(FP), Y0 \
	VBROADCASTSD flip+32(FP), Y14 \
	CMPQ CX, $256 \
	JL   vectors \
	CMPB ·avx512(SB), $0 \
	JNE  wide \
	VMOVAPS Y0, Y1; VMOVAPS Y0, Y2; VMOVAPS Y0, Y3; VMOVAPS Y0, Y4 \
	VMOVAPS Y0, Y5; VMOVAPS Y0, Y6; VMOVAPS Y0, Y7 \
	PCALIGN $32 \
rows: \
	STEP_Y(TERM, MUL, JOIN, OP, 0, Y0) \
	STEP_Y(TERM, MUL, JOIN, OP, 32, Y1) \
	STEP_Y(TERM, MUL, JOIN, OP, 64, Y2) \
	STEP_Y(TERM, MUL, JOIN, OP, 96, Y3) \
	STEP_Y(TERM, MUL, JOIN, OP, 128, Y4) \
	STEP_Y(TERM, MUL, JOIN, OP, 160, Y5) \
	STEP_Y(TERM, MUL, JOIN, OP, 192, Y6) \
	STEP_Y(TERM, MUL, JOIN, OP, 224, Y7) \
	ADVANCE(256) \
	CMPQ CX, $256 \
	JGE  rows \
	JOIN(OP, Y4, Y0, Y9); JOIN(OP, Y5, Y1, Y9); JOIN(OP, Y6, Y2, Y9); JOIN(OP, Y7, Y3, Y9) \
	JOIN(OP, Y2, Y0, Y9); JOIN(OP, Y3, Y1, Y9) \
	JMP  halves \
wide: \
	VBROADCASTSD X0, Z0; VBROADCASTSD X14, Z14 \
	VMOVAPS Z0, Z1; VMOVAPS Z0, Z2; VMOVAPS Z0, Z3 \
	PCALIGN $32 \
wideRows: \
	STEP_Z(TERM, MUL, JOIN, OP, 0, Z0) \
	STEP_Z(TERM, MUL, JOIN, OP, 64, Z1) \
	STEP_Z(TERM, MUL, JOIN, OP, 128, Z2) \
	STEP_Z(TERM, MUL, JOIN, OP, 192, Z3) \
	ADVANCE(256) \
	CMPQ CX, $256 \
	JGE  wideRows \
	JOIN(OP, Z2, Z0, Z9); JOIN(OP, Z3, Z1, Z9) \
	JOIN(OP, Z1, Z0, Z9) \
	VEXTRACTF64X4 $1, Z0, Y1 \
halves: \
	JOIN(OP, Y1, Y0, Y9) \
vectors: \
	CMPQ CX, $32 \
	JL   fold \
	STEP_Y(TERM, MUL, JOIN, OP, 0, Y0) \
	ADVANCE(32) \
	JMP  vectors \
fold: \
	VEXTRACTF128 $1, Y0, X1 \
	JOIN(OP, X1, X0, X9) \
	VMOVHLPS X0, X0, X1 \
	JOIN(OP, X1, X0, X9) \
	LAST_FOLD(JOIN, OP) \
	TESTQ CX, CX \
	JE   done \
tail: \
	TERM(SCALAR, MUL, 0, X8, X9, X14) \
	JOIN(OP, X8, X0, X9) \
	ADVANCE(SIZE) \
	JNE  tail \
done: \
	VMOVQ X0, AX \
	VZEROUPPER

TEXT ·sum32(SB), NOSPLIT, $0-48
	KERNEL(ITSELF, VMULPS, PLUS, VADDPS, 4, VMOVSS, FOLD_4)
	MOVQ AX, bits+40(FP)
	RET

TEXT ·sum64(SB), NOSPLIT, $0-48
	KERNEL(ITSELF, VMULPD, PLUS, VADDPD, 8, VMOVSD, FOLD_8)
	MOVQ AX, bits+40(FP)
	RET

TEXT ·dot32(SB), NOSPLIT, $0-48
	KERNEL(PRODUCT, VMULPS, PLUS, VADDPS, 4, VMOVSS, FOLD_4)
	MOVQ AX, bits+40(FP)
	RET

TEXT ·dot64(SB), NOSPLIT, $0-48
	KERNEL(PRODUCT, VMULPD, PLUS, VADDPD, 8, VMOVSD, FOLD_8)
	MOVQ AX, bits+40(FP)
	RET

TEXT ·min32(SB), NOSPLIT, $0-48
	KERNEL(FLIPPED, VMULPS, LEAST, VMINPS, 4, VMOVSS, FOLD_4)
	MOVQ AX, bits+40(FP)
	RET

TEXT ·min64(SB), NOSPLIT, $0-48
	KERNEL(FLIPPED, VMULPD, LEAST, VMINPD, 8, VMOVSD, FOLD_8)
	MOVQ AX, bits+40(FP)
	RET
