/* One slot, its worker, two callers and Close. Each inline is the Go method of
   that name in package pool, and each statement or d_step is one atomic access.
   A lost wake-up or a deadlock shows as an invalid end state.

   -DNO_RECHECK lets the worker park without looking for a fill, and must fail. */

#define ROUNDS 2
#define CALLERS 2

mtype = { available, filled, running, finished, awake, asleep, absent };

/* The state word. */
byte ticket;
mtype phase = available;
mtype presence = absent;

byte hold;           /* Odd while held. */
byte work;           /* The plain field: 0, or a job's number. */
byte wakes;          /* Tokens in the worker's channel. */
byte spawns;         /* Workers started and not yet alive. */
byte goroutines;
bool closed;
byte runs[CALLERS * ROUNDS + 1];

/* The Signal that holders sleep on. */
byte sleepers;
bool sleeping[CALLERS];

inline release(t) { d_step { if :: hold == t -> hold++ :: else -> skip fi } }

inline wake(before) {
    if
    :: before == absent -> d_step { goroutines++; spawns++ }
    :: before == asleep -> d_step { assert(wakes == 0); wakes++ }
    :: else -> skip
    fi
}

inline fill(t, job, before) {
    d_step { assert(work == 0); work = job };
    d_step { assert(phase != running); before = presence; ticket = t; phase = filled; presence = awake };
    wake(before)
}

inline takeBack(t, ok) {
    d_step { ok = (ticket == t && phase == filled); if :: ok -> phase = available :: else -> skip fi }
}

#define Done(t) (ticket != t || phase == finished)

/* The check and the sleep are one step, because broadcast takes the same lock. */
inline sleep(t, me) {
    sleepers++;
    do
    :: atomic { Done(t) -> break }
    :: atomic { !Done(t) -> sleeping[me] = true }; !sleeping[me]
    od;
    sleepers--
}

inline Notify() {
    if
    :: sleepers > 0 -> d_step { sleeping[0] = false; sleeping[1] = false }
    :: else -> skip
    fi
}

inline leave(ok) {
#ifdef NO_RECHECK
    d_step { ok = true; presence = asleep }
#else
    d_step { ok = (phase != filled); if :: ok -> presence = asleep :: else -> skip fi }
#endif
}

inline retire(ok) {
    d_step { ok = (presence == asleep); if :: ok -> presence = absent :: else -> skip fi }
}

inline nudge(ok) {
    d_step { ok = (presence == asleep); if :: ok -> presence = awake :: else -> skip fi };
    if :: ok -> wakes++ :: else -> skip fi
}

inline start(t) { atomic { phase == filled -> phase = running; t = ticket } }

inline finish() { work = 0; phase = finished; Notify() }

/* Two, so that one can still be leaving while the next starts. */
active [2] proctype live() {
    byte loan;
    bool ok, timerFires;
end_unborn:
    atomic { spawns > 0 -> spawns-- };
    do
    :: start(loan);
       d_step { assert(work != 0); runs[work]++; assert(runs[work] == 1) };
       finish()
    :: loan != 0 -> release(loan); loan = 0
    :: loan == 0 -> /* park */
       leave(ok);
       if
       :: !ok
       :: ok ->
          if :: closed -> retire(ok) :: else -> ok = false fi;
          if :: ok -> break :: else -> skip fi;
          /* Nothing may depend on the timer, so it need not fire. */
          if :: timerFires = true :: timerFires = false fi;
          if :: timerFires -> retire(ok) :: else -> skip fi;
          if :: ok -> break :: else -> skip fi;
end_parked:
          atomic { wakes > 0 -> wakes-- }
       fi
    od;
    goroutines--;
    goto end_unborn
}

proctype caller(byte me) {
    byte round, t, job;
    mtype before;
    bool ok;
    for (round : 1 .. ROUNDS) {
        job = me * ROUNDS + round;
        ok = !closed; /* Crew */
        d_step { /* acquire */
            ok = ok && hold % 2 == 0;
            if :: ok -> hold++; t = hold :: else -> skip fi
        };
        if
        :: ok ->
           fill(t, job, before);
           /* A caller that never takes back cannot hide a lost wake-up. */
           if :: takeBack(t, ok) :: ok = false fi;
           if
           :: ok -> d_step { assert(work == job); work = 0; runs[job]++ }
           :: else -> sleep(t, me)
           fi;
           release(t)
        :: else -> runs[job]++
        fi;
        assert(runs[job] == 1);
        d_step { t = 0; before = 0; ok = false }
    }
}

proctype Close() {
    bool ok;
    closed = true;
    nudge(ok);
    /* quiet, which must come true without any timer */
    goroutines == 0 && spawns == 0
}

init { atomic { run caller(0); run caller(1); if :: run Close() :: skip fi } }
