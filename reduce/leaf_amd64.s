//go:build !purego

#include "textflag.h"

// These follow portableLeaf step for step. SI and DI point at the inputs, AX is
// the offset in bytes, CX the bytes left, and the result ends up in X0.

#define SUM_PS(off, acc) VADDPS off(SI)(AX*1), acc, acc
#define SUM_PD(off, acc) VADDPD off(SI)(AX*1), acc, acc
#define SUM_SS VADDSS (SI)(AX*1), X0, X0
#define SUM_SD VADDSD (SI)(AX*1), X0, X0

#define DOT_PS(off, acc) VMOVUPS off(SI)(AX*1), Y4; VMULPS off(DI)(AX*1), Y4, Y4; VADDPS Y4, acc, acc
#define DOT_PD(off, acc) VMOVUPD off(SI)(AX*1), Y4; VMULPD off(DI)(AX*1), Y4, Y4; VADDPD Y4, acc, acc
#define DOT_SS VMOVSS (SI)(AX*1), X4; VMULSS (DI)(AX*1), X4, X4; VADDSS X4, X0, X0
#define DOT_SD VMOVSD (SI)(AX*1), X4; VMULSD (DI)(AX*1), X4, X4; VADDSD X4, X0, X0

#define LAST_FOLD_PS VMOVSHDUP X0, X1; VADDSS X1, X0, X0
#define LAST_FOLD_PD

#define KERNEL(SIZE, VECTOR, SCALAR, VADD, LAST_FOLD) \
	IMULQ  $SIZE, CX   \
	XORQ   AX, AX      \
	VXORPS Y0, Y0, Y0  \
	VXORPS Y1, Y1, Y1  \
	VXORPS Y2, Y2, Y2  \
	VXORPS Y3, Y3, Y3  \
	SUBQ   $128, CX    \
	JL     vectors     \
	PCALIGN $32        \
quads:                 \
	VECTOR(0, Y0)      \
	VECTOR(32, Y1)     \
	VECTOR(64, Y2)     \
	VECTOR(96, Y3)     \
	ADDQ   $128, AX    \
	SUBQ   $128, CX    \
	JGE    quads       \
vectors:               \
	ADDQ   $96, CX     \
	JL     fold        \
vector:                \
	VECTOR(0, Y0)      \
	ADDQ   $32, AX     \
	SUBQ   $32, CX     \
	JGE    vector      \
fold:                  \
	VADD   Y1, Y0, Y0  \
	VADD   Y3, Y2, Y2  \
	VADD   Y2, Y0, Y0  \
	VEXTRACTF128 $1, Y0, X1 \
	VADD   X1, X0, X0  \
	VMOVHLPS X0, X0, X1 \
	VADD   X1, X0, X0  \
	LAST_FOLD          \
	ADDQ   $32, CX     \
	JE     done        \
tail:                  \
	SCALAR             \
	ADDQ   $SIZE, AX   \
	SUBQ   $SIZE, CX   \
	JNE    tail        \
done:                  \
	VZEROUPPER

TEXT ·sum32(SB), NOSPLIT, $0-20
	MOVQ xs+0(FP), SI
	MOVQ n+8(FP), CX
	KERNEL(4, SUM_PS, SUM_SS, VADDPS, LAST_FOLD_PS)
	MOVSS X0, ret+16(FP)
	RET

TEXT ·sum64(SB), NOSPLIT, $0-24
	MOVQ xs+0(FP), SI
	MOVQ n+8(FP), CX
	KERNEL(8, SUM_PD, SUM_SD, VADDPD, LAST_FOLD_PD)
	MOVSD X0, ret+16(FP)
	RET

TEXT ·dot32(SB), NOSPLIT, $0-28
	MOVQ xs+0(FP), SI
	MOVQ ys+8(FP), DI
	MOVQ n+16(FP), CX
	KERNEL(4, DOT_PS, DOT_SS, VADDPS, LAST_FOLD_PS)
	MOVSS X0, ret+24(FP)
	RET

TEXT ·dot64(SB), NOSPLIT, $0-32
	MOVQ xs+0(FP), SI
	MOVQ ys+8(FP), DI
	MOVQ n+16(FP), CX
	KERNEL(8, DOT_PD, DOT_SD, VADDPD, LAST_FOLD_PD)
	MOVSD X0, ret+24(FP)
	RET
