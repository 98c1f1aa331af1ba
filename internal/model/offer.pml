/* One offer, on SLOTS slots, made and ended twice if there is one, of which another loop holds one for a
   while. Each inline is the Go method of that name in package sched, and each step has one
   atomic access. The caller may wait for a guest before it ends the offer, so that a forgotten
   offer shows as an invalid end state. No guest may be inside the work after End. The Signal is
   left to slot.pml.

   Planted faults, beside those of idle.pml:
   -DNO_RECHECK  End shuts the offer without counting the guests again. */

#ifndef SLOTS
#define SLOTS 1
#endif
#include "idle.pml"

bool admits;        /* The bit open of the word inside. */
byte guests, wish;  /* The rest of that word, and the guests not yet sent for. */
bool filled[SLOTS];
bool open, visited; /* For the assertions. */

/* It sends one guest, who sends for the next. The second is only for speed. */
inline sendGuests() {
    if
    :: wish > 0 ->
       orWant();
       if
       :: got != NONE -> atomic { wish = (wish > 0 -> wish - 1 : 0) }; atomic { filled[got] = true; got = NONE }
       :: else
       fi
    :: else
    fi
}

inline Offer() {
    admits = true;
    wish = 2;
    sendGuests()
}

inline visit() {
    atomic { guests++; ok = admits };
    sendGuests();
    if :: atomic { ok -> ok = false; assert(open); visited = true } :: else fi;
    guests--
}

inline End() {
#ifdef NO_RECHECK
    guests == 0;
    admits = false;
#else
    atomic { guests == 0 -> admits = false };
#endif
    wish = 0
}

active [SLOTS] proctype worker() {
    idleLocals;
    bool ok;
end_idle:
    atomic { filled[_pid] -> filled[_pid] = false };
    visit();
    release(_pid, sendGuests);
    goto end_idle
}

active proctype loop() {
    idleLocals;
    atomic { acquire(0) };
    if :: got != NONE -> release(0, sendGuests) :: else fi
}

active proctype caller() {
    idleLocals;
    byte calls;
    for (calls : 1 .. 3 - SLOTS) {
        open = true;
        Offer();
        if :: true -> visited :: true fi;
        End();
        atomic { open = false; visited = false }
    }
}
