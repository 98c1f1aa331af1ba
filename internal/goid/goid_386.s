//go:build !purego

#include "textflag.h"

TEXT ·Current(SB), NOSPLIT, $0-8
	MOVL TLS, CX
	MOVL 0(CX)(TLS*1), AX
	MOVL AX, ret_lo+0(FP)
	MOVL $0, ret_hi+4(FP)
	RET
