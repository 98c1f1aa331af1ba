//go:build !purego

#include "textflag.h"

// These follow portableSum step for step. R0 and R1 point at the inputs, R2 has the bytes
// left, V31 the flip, and the result ends up in V0.

// The assembler has no floating-point vector instructions, so these are their encodings.
#define ADD_4 0x4e20d400
#define ADD_8 0x4e60d400
#define MUL_4 0x6e20dc00
#define MUL_8 0x6e60dc00
#define MIN_4 0x4ea0f400
#define MIN_8 0x4ee0f400
#define XOR   0x6e201c00

// TAKE applies an instruction to the registers with the numbers acc and x, into acc.
#define TAKE(OP, x, acc) WORD $(OP | (x)<<16 | (acc)<<5 | (acc))
#define TAKE2(OP, x, acc) TAKE(OP, x, acc); TAKE(OP, x+1, acc+1)
#define TAKE4(OP, x, acc) TAKE2(OP, x, acc); TAKE2(OP, x+2, acc+2)

// A load puts the next of xs in V16 and up, or the next of ys in V18 and up.
#define PAIR(from, first, second, f) VLD1.P 32(from), [first.B16, second.B16]
#define ONE_4(from, first, second, f) FMOVS.P 4(from), f
#define ONE_8(from, first, second, f) FMOVD.P 8(from), f

// The terms end up in V16 and V17.
#define ITSELF(LOAD, MUL)  LOAD(R0, V16, V17, F16)
#define PRODUCT(LOAD, MUL) ITSELF(LOAD, MUL); LOAD(R1, V18, V19, F18); TAKE2(MUL, 18, 16)
#define FLIPPED(LOAD, MUL) ITSELF(LOAD, MUL); TAKE(XOR, 31, 16); TAKE(XOR, 31, 17)

#define STEP(TERM, MUL, OP, acc) TERM(PAIR, MUL); TAKE2(OP, 16, acc)
#define START(a, b, c, d) VDUP R3, a.D2; VDUP R3, b.D2; VDUP R3, c.D2; VDUP R3, d.D2

#define FOLD_4(OP) VEXT $4, V0.B16, V0.B16, V1.B16; TAKE(OP, 1, 0)
#define FOLD_8(OP)

#define KERNEL(TERM, MUL, OP, SIZE, SCALAR, LAST_FOLD) \
	MOVD xs+0(FP), R0 \
	MOVD ys+8(FP), R1 \
	MOVD bytes+16(FP), R2 \
	MOVD start+24(FP), R3 \
	MOVD flip+32(FP), R4 \
	VDUP R4, V31.D2 \
	START(V0, V1, V2, V3) \
	CMP  $256, R2 \
	BLT  vectors \
	START(V4, V5, V6, V7); START(V8, V9, V10, V11); START(V12, V13, V14, V15) \
rows: \
	STEP(TERM, MUL, OP, 0); STEP(TERM, MUL, OP, 2); STEP(TERM, MUL, OP, 4); STEP(TERM, MUL, OP, 6) \
	STEP(TERM, MUL, OP, 8); STEP(TERM, MUL, OP, 10); STEP(TERM, MUL, OP, 12); STEP(TERM, MUL, OP, 14) \
	SUB  $256, R2 \
	CMP  $256, R2 \
	BGE  rows \
	TAKE4(OP, 8, 0); TAKE4(OP, 12, 4) \
	TAKE4(OP, 4, 0) \
	TAKE2(OP, 2, 0) \
vectors: \
	CMP  $32, R2 \
	BLT  fold \
	STEP(TERM, MUL, OP, 0) \
	SUB  $32, R2 \
	B    vectors \
fold: \
	TAKE(OP, 1, 0) \
	VEXT $8, V0.B16, V0.B16, V1.B16 \
	TAKE(OP, 1, 0) \
	LAST_FOLD(OP) \
	CBZ  R2, done \
tail: \
	TERM(SCALAR, MUL) \
	TAKE(OP, 16, 0) \
	SUB  $SIZE, R2 \
	CBNZ R2, tail \
done: \
	VMOV V0.D[0], R0

TEXT ·sum32(SB), NOSPLIT, $0-48
	KERNEL(ITSELF, MUL_4, ADD_4, 4, ONE_4, FOLD_4)
	MOVD R0, bits+40(FP)
	RET

TEXT ·sum64(SB), NOSPLIT, $0-48
	KERNEL(ITSELF, MUL_8, ADD_8, 8, ONE_8, FOLD_8)
	MOVD R0, bits+40(FP)
	RET

TEXT ·dot32(SB), NOSPLIT, $0-48
	KERNEL(PRODUCT, MUL_4, ADD_4, 4, ONE_4, FOLD_4)
	MOVD R0, bits+40(FP)
	RET

TEXT ·dot64(SB), NOSPLIT, $0-48
	KERNEL(PRODUCT, MUL_8, ADD_8, 8, ONE_8, FOLD_8)
	MOVD R0, bits+40(FP)
	RET

TEXT ·min32(SB), NOSPLIT, $0-48
	KERNEL(FLIPPED, MUL_4, MIN_4, 4, ONE_4, FOLD_4)
	MOVD R0, bits+40(FP)
	RET

TEXT ·min64(SB), NOSPLIT, $0-48
	KERNEL(FLIPPED, MUL_8, MIN_8, 8, ONE_8, FOLD_8)
	MOVD R0, bits+40(FP)
	RET
