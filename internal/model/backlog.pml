/* The backlog of a pool of SLOTS workers: two submitters that never wait, and a job that
   may block until the other has run. With one slot there is also a loop that holds it
   for a while, or Close. Each inline is the Go method of that name in package sched, and
   each step has one atomic access or holds one queue's lock. The queues are reduced to one.
   A job that never runs shows as an invalid end state.

   Planted faults, beside those of idle.pml:
   -DNO_RECHECK  a worker ends its shift without looking again. */

#ifndef SLOTS
#define SLOTS 1
#endif
#include "idle.pml"

bool queued[2], ran[2];
byte serving, searching, blocked, spares;
bool filled[SLOTS];
byte spareShifts; /* Begun, and not yet picked up by a goroutine. */
bool firstSpareIsBusy; /* The spares are alike, so the second starts only then. */
bool closed;

#define occupied (queued[0] || queued[1])

inline admit() {
    seen = serving;
    atomic { ok = (seen < SLOTS && serving == seen); if :: ok -> serving++ :: else fi; seen = 0 }
}

inline beginShift() {
    searching++;
    if
    :: got != NONE -> atomic { filled[got] = true; got = NONE }
    :: else -> atomic { spares++; spareShifts++ }
    fi
}

/* Promela has no recursion. The next round of enlist does all that a recheck would. */
inline nextRound() { skip }

inline enlist() {
    do
    :: serving >= SLOTS -> break
    :: else ->
       if
       :: closed
       :: else ->
          acquireOrWant();
          if
          :: got == NONE -> seen = spares; atomic { if :: seen >= blocked -> seen = 0; break :: else -> seen = 0 fi }
          :: else
          fi
       fi;
       admit();
       if
       :: ok -> ok = false; beginShift(); break
       :: !ok && got != NONE -> release(got, nextRound)
       :: else
       fi
    od
}

inline summon() { if :: searching == 0 -> enlist() :: else fi }

inline recheck() { if :: occupied -> summon() :: else fi }

inline Block() {
    blocked++;
    serving--;
    recheck();
    ran[1];
    serving++;
    blocked--
}

inline endShift() {
    atomic { if :: isSearching -> searching--; isSearching = false :: else fi };
    atomic { if :: on -> serving--; on = false :: else fi };
#ifndef NO_RECHECK
    recheck()
#endif
}

inline surplus() {
    seen = serving;
    atomic { if :: seen > SLOTS && serving == seen -> serving--; on = false :: else fi; seen = 0 }
}

/* It gives up at the first miss, since more looks could only find more. Of the two
   calls of enlist, the second is only for speed. */
inline search() {
    if
    :: atomic { queued[0] -> queued[0] = false; job = 0 }
    :: atomic { queued[1] -> queued[1] = false; job = 1 }
    :: !occupied ->
       if :: !isSearching -> isSearching = true; searching++ :: else fi;
       break
    fi;
    if
    :: isSearching -> isSearching = false; searching--; if :: occupied -> enlist() :: else fi
    :: else
    fi
}

inline serve() {
    on = true; isSearching = true;
    do
    :: search();
       if :: job == 0 -> Block() :: true fi;
       atomic { assert(!ran[job]); ran[job] = true; job = 0 };
       surplus();
       if :: !on -> break :: else fi
    od
}

#define locals idleLocals; byte seen; bool ok

/* The first processes are the slots' workers, and the last two are spares. */
active [SLOTS + 2] proctype worker() {
    locals;
    bool on, isSearching;
    bit job;
end_idle:
    if
    :: atomic { _pid < SLOTS && filled[_pid % SLOTS] -> filled[_pid] = false }
    :: atomic { _pid == SLOTS && spareShifts > 0 -> spareShifts--; firstSpareIsBusy = true }
    :: atomic { _pid > SLOTS && spareShifts > 0 && firstSpareIsBusy -> spareShifts-- }
    fi;
    serve();
    if :: _pid < SLOTS -> release(_pid, recheck) :: else -> spares-- fi;
    endShift();
    atomic { if :: _pid == SLOTS -> firstSpareIsBusy = false :: else fi };
    goto end_idle
}

proctype Submit(bit job) {
    locals;
    queued[job] = true;
    summon();
    ran[job] /* Unless it comes true, the end state is invalid. */
}

/* It gets its usual slot without a search, and so leaves the free bit set. */
proctype loop() {
    locals;
    atomic { acquire(0) };
    if :: got != NONE -> release(0, recheck) :: else fi
}

proctype Close() { closed = true }

init {
    atomic {
        run Submit(0); run Submit(1);
        if :: SLOTS == 1 -> if :: run loop() :: run Close() fi :: else fi
    }
}
