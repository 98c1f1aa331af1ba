//go:build !purego && !sim

#include "textflag.h"

// YIELD hardly delays on most cores; ISB does.
TEXT ·Pause(SB), NOSPLIT, $0-0
	ISB $15
	RET
