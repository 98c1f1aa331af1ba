/* One slot, its worker, two callers and Close. Each inline is the Go method of that
   name in package sched, and each step has one atomic access. A caller borrows the slot
   for a team, holds it as a user for a fill or two, or starts a shift on it. A job may
   panic or call Goexit. A lost wake-up or a slot that stays held shows as an invalid end state.

   A visit is filled and released as a shift is. What release does after its CAS is in
   idle.pml. Time is left out, so any spin may end at any moment.

   Planted faults:
   -DNO_RECHECK    the worker parks without a last look for a fill.
   -DLOAN_FAILURE  the worker may release a slot whose panic has not been collected. */

#define forTeam 0
#define forUser 1
#define forBacklog 2

mtype = { awake, asleep, absent };

byte posted;             /* ticket * 4 + purpose */
byte hold;               /* Odd while held. */
mtype presence = absent;
byte claim;              /* ticket * 2, plus 1 if taken back. */
byte done;               /* ticket * 2, plus 1 if failed. */
byte work, failure;      /* The plain fields: 0, or the ticket that they were written for. */
byte wakes;              /* Tokens in the worker's channel. */
byte spawns;             /* Goroutines started and not yet alive. */
bool closed;

/* The Signal that holders sleep on. */
byte sleepers;
bool sleeping[2];

/* For the assertions, a bit for each ticket. */
byte pending, panicked;
#define bitOf(t) (1 << ((t) / 2))
#define runJob(t) assert(pending & bitOf(t)); pending = pending & ~bitOf(t)

#define finished(t) (done / 2 >= t)
#define hasFill (posted / 4 > seen)
#define running (claim % 2 == 0 && claim > done)

inline acquire(t) {
    last = hold;
    atomic { if :: last % 2 == 0 && hold == last -> hold++; t = hold :: else -> t = 0 fi; last = 0 }
}

inline release(t) { atomic { if :: hold == t -> hold++ :: else fi } }

inline spawn() { atomic { assert(spawns == 0); spawns++ } }

inline sendToken() { atomic { assert(wakes == 0); wakes++ } }

inline wake() {
    if
    :: atomic { presence == asleep -> presence = awake }; sendToken()
    :: atomic { presence == absent -> presence = awake }; spawn()
    :: presence == awake
    fi
}

inline nudge() {
    if
    :: atomic { presence == asleep -> presence = awake }; sendToken()
    :: presence != asleep
    fi
}

inline retire() { atomic { ok = (presence == asleep); if :: ok -> presence = absent :: else fi } }

inline fill(t, purpose) {
    atomic { assert(hold == t && !running); work = t; pending = pending | bitOf(t) };
    posted = t * 4 + purpose;
    if :: presence != awake -> wake() :: else fi
}

inline decide(t, verdict) {
    last = claim;
    atomic { ok = (last / 2 < t && claim == last); if :: ok -> claim = verdict :: else fi; last = 0 }
}

inline start(t) { decide(t, t * 2) }

inline takeBack(t) { decide(t, t * 2 + 1) }

inline Notify() {
    if :: sleepers > 0 -> atomic { sleeping[0] = false; sleeping[1] = false } :: else fi
}

inline finish(t) {
    if :: atomic { failed -> assert(failure == 0); failure = t } :: else fi;
    done = t * 2 + failed;
    Notify()
}

/* The check and the wait are one step, because broadcast takes the same lock. */
inline sleep(t) {
    sleepers++;
    do
    :: finished(t) -> break
    :: atomic { !finished(t) -> sleeping[me] = true }; !sleeping[me]
    od;
    sleepers--
}

inline join(t) {
    if :: finished(t) :: else -> sleep(t) fi;
    atomic {
        assert(!(pending & bitOf(t)));
        if
        :: done == t * 2 + 1 -> assert(failure == t); failure = 0; panicked = panicked & ~bitOf(t)
        :: else -> assert(!(panicked & bitOf(t)))
        fi
    }
}

inline missed() {
    done = seen * 2;
    if
    :: why == forTeam -> atomic { assert(hold == seen); work = 0 }; release(seen)
    :: else
    fi
}

inline conclude() {
    if
    :: why == forBacklog -> finish(seen); release(seen)
    :: else ->
       if
       :: atomic { assert(hold == seen); work = 0; lastOrderIsKept = lastOrderIsKept && why == forUser }
       :: why == forTeam -> lastOrderIsKept = true
       fi;
#ifdef LOAN_FAILURE
       loan = (why == forTeam -> seen : 0);
#else
       loan = (why == forTeam && !failed -> seen : 0);
#endif
       finish(seen)
    fi
}

inline park() {
    if
    :: lastOrderIsKept ->
       acquire(loan);
       if :: loan != 0 -> work = 0; lastOrderIsKept = false; release(loan); loan = 0 :: else fi
    :: else
    fi;
    presence = asleep;
    if
#ifndef NO_RECHECK
    :: hasFill -> nudge()
#endif
    :: else -> if :: closed -> retire() :: else fi
    fi;
    /* Nothing may depend on the timer, so it need not fire. */
    if :: !ok -> retire() :: true fi;
    if :: ok -> goto gone :: else fi;
end_parked:
    atomic { wakes > 0 -> wakes-- }
}

inline awaitFill() {
    do
    :: hasFill -> break
    :: else -> if :: loan != 0 -> release(loan); loan = 0 :: else -> park() fi
    od
}

/* A goroutine that has retired or spawned its heir only counts itself out, so one
   process stands for each in turn. */
active proctype live() {
    byte seen, loan, why, last;
    bool ok, failed, lastOrderIsKept;
end_unborn:
    atomic { spawns > 0 -> spawns-- };
    seen = done / 2;
    do
    :: awaitFill();
       atomic { seen = posted / 4; why = posted % 4; loan = 0 };
       start(seen);
       if
       :: !ok -> missed()
       :: ok ->
          atomic {
              assert(work == seen && hold == seen); runJob(seen); ok = false;
              if :: why != forBacklog -> failed = true; panicked = panicked | bitOf(seen) :: true fi
          };
          conclude();
          if :: failed -> spawn(); break /* Goexit */ :: true -> failed = false fi
       fi;
       why = 0
    od;
gone:
    atomic { seen = 0; loan = 0; why = 0; ok = false; failed = false; lastOrderIsKept = false };
    goto end_unborn
}

/* A caller that never takes back cannot hide a lost wake-up. */
inline mayTakeBack(t) { if :: takeBack(t) :: ok = false fi }

proctype caller(bit me) {
    byte t, last;
    bool ok, again;
    if :: closed -> goto over :: else fi; /* Lends */
    acquire(t);
    if
    :: t == 0
    :: t != 0 -> /* Team.Run */
       fill(t, forTeam);
       mayTakeBack(t);
       if :: ok -> atomic { runJob(t) } :: else -> join(t); release(t) fi
    :: t != 0 -> /* Hold.Fill, Hold.Wait and Hold.Release */
       do
       :: atomic { hold = hold + 2; t = hold };
          fill(t, forUser);
          mayTakeBack(t);
          if :: ok -> atomic { assert(work == t); work = 0; runJob(t); ok = false } :: else -> join(t) fi;
          if :: me == 0 && !again -> again = true :: true -> break fi
       od;
       release(t)
    :: t != 0 -> fill(t, forBacklog) /* beginShift */
    fi;
over:
    atomic { t = 0; ok = false; again = false }
}

/* Its wait ends if the worker retires, which init checks. */
proctype Close() {
    closed = true;
    nudge()
}

init {
    atomic { run caller(0); run caller(1); if :: run Close() :: true fi };
    timeout; /* Nothing else can move. */
    hold % 2 == 0 && pending == 0 && failure == 0 && (!closed || presence == absent)
}
