/* One source on a pool of SLOTS workers, whose submitters never wait. Each inline is the Go
   method of that name in package sched, and each step has one atomic access or holds one lock.
   The search for a slot is one step, and is left to offer.pml. A job that never runs shows as
   an invalid end state.

   By default there are two jobs, and the first may block until the other has run. With -DPROMPT
   there is one, whose invitation may be postponed, and whose submitter may run it after all. A
   loop then holds the slot 0 for a while or, if there is another slot, perhaps for good.

   Planted faults:
   -DNO_REVIEW         a guest stops searching without looking again.
   -DNO_SECOND_SEARCH  orWant sets the flag, and does not search again.
   -DNO_HASTEN         a loop takes the lookout's slot, and leaves the invitation postponed. */

#ifndef SLOTS
#define SLOTS 1
#endif
#ifdef PROMPT
#define prompt true
#else
#define prompt false
#endif
#define NONE 255
#define LOAN SLOTS

bool queued[2], ran[2];
byte searching;
bool listed, postponed, wanted;
bool held[SLOTS];
short loans;
byte sent[SLOTS + 1]; /* Guests on their way, by place. */
bool awake = true;    /* The worker of the slot 0, as a lookout. */
bool inLoop;

#define ready (queued[0] || queued[1])
#define locals byte got = NONE; bool ok

inline takePlace() {
    atomic {
        if
        :: !held[0] -> held[0] = true; got = 0
        :: !held[SLOTS - 1] -> held[SLOTS - 1] = true; got = SLOTS - 1
        :: else
        fi
    };
    atomic { if :: got == NONE && loans > 0 -> loans--; got = LOAN :: else fi }
}

inline free(place) { atomic { if :: place == LOAN -> loans++ :: else -> held[place % SLOTS] = false fi; got = NONE } }

inline sendTo() { atomic { sent[got]++; got = NONE } }

/* Promela has no recursion. After a vacate, the next round does all that attend would. */
inline dispatch() {
    do
    :: !listed -> break
    :: else ->
       takePlace();
       if
       :: got == NONE ->
          wanted = true;
#ifndef NO_SECOND_SEARCH
          takePlace();
#endif
          if :: got == NONE -> break :: else fi
       :: else
       fi;
       if
       :: atomic { listed -> listed = false }; sendTo()
       :: !listed -> free(got); wanted = false
       fi
    od
}

inline attend() { if :: wanted -> wanted = false; dispatch() :: else fi }

inline deliver() {
    takePlace();
    if :: got != NONE -> sendTo() :: else -> listed = true; dispatch() fi
}

inline hasten() { if :: atomic { postponed -> postponed = false }; deliver() :: !postponed fi }

inline Advertise(lazily) {
    if
    :: atomic { searching == 0 -> searching = 1 };
       if
       :: lazily -> postponed = true; ok = awake; atomic { ok = ok && !held[0] }
       :: true -> deliver(); ok = true
       fi
    :: searching != 0 -> ok = !postponed
    fi;
    if :: !ok -> hasten() :: else -> ok = false fi
}

inline review() {
    if
    :: !ready ->
       if
       :: atomic { listed -> listed = false }; searching--
       :: atomic { postponed -> postponed = false }; searching--
       :: !listed && !postponed
       fi
    :: else
    fi;
    if :: ready -> Advertise(false) :: else fi
}

inline Block() { loans++; attend(); ran[1]; loans-- }

/* Each visit runs one job at most, as when its turn ends. The last process stands in. */
active [SLOTS + 1] proctype guest() {
    locals;
    bit job;
end_idle:
    atomic { sent[_pid] > 0 -> sent[_pid]-- };
    if
    :: atomic { ready -> job = queued[1] && (!queued[0] || _pid == 1); queued[job] = false };
       searching--;
       review();
       if :: job == 0 -> Block() :: true fi;
       atomic { assert(!ran[job]); ran[job] = true; job = 0; searching++ }
    :: !ready
    fi;
    free(_pid);
    attend();
    searching--;
#ifndef NO_REVIEW
    review();
#endif
    goto end_idle
}

proctype submitter(bit job) {
    locals;
    queued[job] = true;
    Advertise(prompt);
    if
    :: atomic { prompt && queued[job] -> queued[job] = false; ran[job] = true }; review()
    :: true
    fi;
    ran[job] /* Unless it comes true, the end state is invalid. */
}

proctype lookout() {
    locals;
end_held:
    atomic { !inLoop -> awake = false };
    hasten()
}

proctype loop() {
    locals;
    if
    :: atomic { !held[0] -> held[0] = true; inLoop = true };
#ifndef NO_HASTEN
       hasten();
#endif
       if :: SLOTS > 1 :: atomic { inLoop = false; held[0] = false }; attend() fi
    :: held[0]
    fi
}

init {
    atomic {
        run submitter(1);
        if :: prompt -> run lookout(); run loop() :: else -> run submitter(0) fi
    }
}
