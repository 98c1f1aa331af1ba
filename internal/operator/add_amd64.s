//go:build !purego

#include "textflag.h"

#define LINES(label, ADD) \
	PCALIGN $32 \
label: \
	VMOVDQU (DI)(AX*1), Y0; VMOVDQU 32(DI)(AX*1), Y1 \
	ADD     (SI)(AX*1), Y0, Y0; ADD 32(SI)(AX*1), Y1, Y1 \
	VMOVDQU Y0, (DI)(AX*1); VMOVDQU Y1, 32(DI)(AX*1) \
	ADDQ    $64, AX \
	CMPQ    AX, CX \
	JL      label \
	VZEROUPPER \
	RET

TEXT ·addLines(SB), NOSPLIT, $0-33
	MOVQ sums+0(FP), DI
	MOVQ xs+8(FP), SI
	MOVQ bytes+16(FP), CX
	MOVQ size+24(FP), DX
	XORL AX, AX
	CMPB float+32(FP), $0
	JE   integers
	CMPQ DX, $4
	JE   float32s
	LINES(float64s, VADDPD)
	LINES(float32s, VADDPS)

integers:
	CMPQ DX, $2
	JL   int8s
	JE   int16s
	CMPQ DX, $4
	JE   int32s
	LINES(int64s, VPADDQ)
	LINES(int32s, VPADDD)
	LINES(int16s, VPADDW)
	LINES(int8s, VPADDB)
