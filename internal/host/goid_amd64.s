//go:build !purego && !sim

#include "textflag.h"

TEXT ·descriptor(SB), NOSPLIT, $0-8
	MOVQ TLS, CX
	MOVQ 0(CX)(TLS*1), AX
	MOVQ AX, ret+0(FP)
	RET
