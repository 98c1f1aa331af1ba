//go:build !purego

#include "textflag.h"

#define LINES(label, ADD, LANES) \
label: \
	VLD1   (R0), [V0.B16, V1.B16, V2.B16, V3.B16] \
	VLD1.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16] \
	ADD    V4.LANES, V0.LANES, V0.LANES; ADD V5.LANES, V1.LANES, V1.LANES \
	ADD    V6.LANES, V2.LANES, V2.LANES; ADD V7.LANES, V3.LANES, V3.LANES \
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0) \
	SUBS   $64, R2 \
	BGT    label \
	RET

TEXT ·addLines(SB), NOSPLIT, $0-33
	MOVD  sums+0(FP), R0
	MOVD  xs+8(FP), R1
	MOVD  bytes+16(FP), R2
	MOVD  size+24(FP), R3
	MOVBU float+32(FP), R4
	CBZ   R4, integers
	CMP   $4, R3
	BEQ   float32s
	LINES(float64s, VFADD, D2)
	LINES(float32s, VFADD, S4)

integers:
	CMP $2, R3
	BLT int8s
	BEQ int16s
	CMP $4, R3
	BEQ int32s
	LINES(int64s, VADD, D2)
	LINES(int32s, VADD, S4)
	LINES(int16s, VADD, H8)
	LINES(int8s, VADD, B16)
