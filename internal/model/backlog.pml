/* The backlog of a pool of WIDTH workers: two submitters that never wait, at
   width 1 a loop that holds the slot for a while, and a job that blocks until the other has run.
   Each inline is the Go method of that name in package pool. Slots are counted,
   since slot.pml shows that a filled one runs.

   -DNO_RECHECK lets a worker end its shift without looking again, and must fail. */

#ifndef WIDTH
#define WIDTH 1
#endif

byte queued[2], runs[2];
byte freeSlots = WIDTH;
byte serving, searching, blocked, spares;
byte slotShifts, spareShifts; /* Begun, and not yet picked up by a goroutine. */
bool wanted, closed;

#define occupied (queued[0] + queued[1] > 0)

inline acquireAny() {
    d_step { gotSlot = freeSlots > 0; if :: gotSlot -> freeSlots-- :: else -> skip fi }
}

inline beginShift() {
    searching++;
    if :: gotSlot -> slotShifts++ :: else -> d_step { spares++; spareShifts++ } fi
}

/* A release inside enlist calls recheck, which here is another round of the loop. */
inline enlist() {
    do
    :: serving >= WIDTH -> break
    :: else ->
       if
       :: closed -> skip
       :: else ->
          acquireAny();
          if
          :: !gotSlot && spares >= blocked ->
             d_step { was = wanted; wanted = true };
             if :: was -> break :: else -> acquireAny() fi;
             if :: !gotSlot -> break :: else -> skip fi
          :: else -> skip
          fi
       fi;
       d_step { was = serving < WIDTH; if :: was -> serving++ :: else -> skip fi }; /* admit */
       if
       :: was -> beginShift(); break
       :: !was && gotSlot -> freeSlots++; gotSlot = false; if :: wanted -> wanted = false :: else -> skip fi
       :: else -> skip
       fi
    od;
    atomic { was = false; gotSlot = false }
}

inline summon() { if :: searching == 0 -> enlist() :: else -> skip fi }

inline recheck() { if :: occupied -> summon() :: else -> skip fi }

inline release() {
    freeSlots++;
    if :: wanted -> wanted = false; recheck() :: else -> skip fi
}

inline Block() {
    blocked++;
    serving--;
    recheck();
    runs[1] == 1;
    serving++;
    blocked--
}

inline endShift() {
    if :: isSearching -> searching-- :: else -> skip fi;
    if :: on -> serving-- :: else -> skip fi;
#ifndef NO_RECHECK
    recheck()
#endif
}

active [3] proctype serve() {
    bool gotSlot, was, spare, on, isSearching;
    byte job;
end_idle:
    atomic {
        if :: slotShifts > 0 -> slotShifts--; spare = false :: spareShifts > 0 -> spareShifts--; spare = true fi;
        on = true; isSearching = true
    };
    do
    :: /* search */
       if
       :: atomic { queued[0] -> queued[0]--; job = 0 }
       :: atomic { queued[1] -> queued[1]--; job = 1 }
       :: !occupied ->
          if :: !isSearching -> isSearching = true; searching++ :: else -> skip fi;
          break
       fi;
       if
       :: isSearching -> isSearching = false; searching--; if :: occupied -> enlist() :: else -> skip fi
       :: else -> skip
       fi;
       if :: job == 0 -> Block() :: true -> skip fi;
       d_step { runs[job]++; assert(runs[job] == 1); job = 0 };
       d_step { if :: serving > WIDTH -> serving--; on = false :: else -> skip fi }; /* surplus */
       if :: !on -> break :: else -> skip fi
    od;
    if :: spare -> spares-- :: else -> release() fi;
    endShift();
    d_step { spare = false; on = false; isSearching = false };
    goto end_idle
}

proctype Submit(byte job) {
    bool gotSlot, was;
    queued[job]++;
    summon();
    runs[job] == 1 /* Unless it comes true, the end state is invalid. */
}

proctype loop() {
    bool gotSlot, was;
    acquireAny();
    if :: gotSlot -> gotSlot = false; release() :: else -> skip fi;
    if :: closed = true :: skip fi
}

init { atomic { run Submit(0); run Submit(1); if :: WIDTH == 1 -> run loop() :: else fi } }
