//go:build !purego

#include "textflag.h"

// These follow portableSum step for step. R0 and R1 point at the inputs, R2 has the bytes
// left, V31 the flip, and the result ends up in V0.

// TAKE applies an instruction to acc and x, into acc. LANES is S4 for float32 and D2 for float64.
#define TAKE(OP, LANES, x, acc) OP x.LANES, acc.LANES, acc.LANES
#define TAKE2(OP, LANES, x0, x1, acc0, acc1) TAKE(OP, LANES, x0, acc0); TAKE(OP, LANES, x1, acc1)

// A load puts the next of xs in V16 and up, or the next of ys in V18 and up.
#define PAIR(from, first, second, f) VLD1.P 32(from), [first.B16, second.B16]
#define ONE_4(from, first, second, f) FMOVS.P 4(from), f
#define ONE_8(from, first, second, f) FMOVD.P 8(from), f

// The terms end up in V16 and V17.
#define ITSELF(LOAD, LANES)  LOAD(R0, V16, V17, F16)
#define PRODUCT(LOAD, LANES) ITSELF(LOAD, LANES); LOAD(R1, V18, V19, F18); TAKE2(VFMUL, LANES, V18, V19, V16, V17)
#define FLIPPED(LOAD, LANES) ITSELF(LOAD, LANES); TAKE2(VEOR, B16, V31, V31, V16, V17)

#define STEP(TERM, OP, LANES, acc0, acc1) TERM(PAIR, LANES); TAKE2(OP, LANES, V16, V17, acc0, acc1)
#define START(a, b, c, d) VDUP R3, a.D2; VDUP R3, b.D2; VDUP R3, c.D2; VDUP R3, d.D2

#define FOLD_4(OP) VEXT $4, V0.B16, V0.B16, V1.B16; TAKE(OP, S4, V1, V0)
#define FOLD_8(OP)

#define KERNEL(TERM, OP, LANES, SIZE, SCALAR, LAST_FOLD) \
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
	STEP(TERM, OP, LANES, V0, V1); STEP(TERM, OP, LANES, V2, V3) \
	STEP(TERM, OP, LANES, V4, V5); STEP(TERM, OP, LANES, V6, V7) \
	STEP(TERM, OP, LANES, V8, V9); STEP(TERM, OP, LANES, V10, V11) \
	STEP(TERM, OP, LANES, V12, V13); STEP(TERM, OP, LANES, V14, V15) \
	SUB  $256, R2 \
	CMP  $256, R2 \
	BGE  rows \
	TAKE2(OP, LANES, V8, V9, V0, V1); TAKE2(OP, LANES, V10, V11, V2, V3) \
	TAKE2(OP, LANES, V12, V13, V4, V5); TAKE2(OP, LANES, V14, V15, V6, V7) \
	TAKE2(OP, LANES, V4, V5, V0, V1); TAKE2(OP, LANES, V6, V7, V2, V3) \
	TAKE2(OP, LANES, V2, V3, V0, V1) \
vectors: \
	CMP  $32, R2 \
	BLT  fold \
	STEP(TERM, OP, LANES, V0, V1) \
	SUB  $32, R2 \
	B    vectors \
fold: \
	TAKE(OP, LANES, V1, V0) \
	VEXT $8, V0.B16, V0.B16, V1.B16 \
	TAKE(OP, LANES, V1, V0) \
	LAST_FOLD(OP) \
	CBZ  R2, done \
tail: \
	TERM(SCALAR, LANES) \
	TAKE(OP, LANES, V16, V0) \
	SUB  $SIZE, R2 \
	CBNZ R2, tail \
done: \
	VMOV V0.D[0], R0

TEXT ·sum32(SB), NOSPLIT, $0-48
	KERNEL(ITSELF, VFADD, S4, 4, ONE_4, FOLD_4)
	MOVD R0, bits+40(FP)
	RET

TEXT ·sum64(SB), NOSPLIT, $0-48
	KERNEL(ITSELF, VFADD, D2, 8, ONE_8, FOLD_8)
	MOVD R0, bits+40(FP)
	RET

TEXT ·dot32(SB), NOSPLIT, $0-48
	KERNEL(PRODUCT, VFADD, S4, 4, ONE_4, FOLD_4)
	MOVD R0, bits+40(FP)
	RET

TEXT ·dot64(SB), NOSPLIT, $0-48
	KERNEL(PRODUCT, VFADD, D2, 8, ONE_8, FOLD_8)
	MOVD R0, bits+40(FP)
	RET

TEXT ·min32(SB), NOSPLIT, $0-48
	KERNEL(FLIPPED, VFMIN, S4, 4, ONE_4, FOLD_4)
	MOVD R0, bits+40(FP)
	RET

TEXT ·min64(SB), NOSPLIT, $0-48
	KERNEL(FLIPPED, VFMIN, D2, 8, ONE_8, FOLD_8)
	MOVD R0, bits+40(FP)
	RET
