/* One offer, made and ended twice, on SLOTS slots, of which another loop holds one for a
   while. Each inline is the Go method of that name in package sched, and each step has one
   atomic access or touches only what the pool's lock guards. The caller may wait for a guest
   before it ends the offer, so that a forgotten offer shows as an invalid end state. No guest
   may be inside the work after End. The Signal is left to slot.pml.

   Planted faults, beside those of idle.pml:
   -DNO_RECHECK  End does not count the guests again under the lock. */

#ifndef SLOTS
#define SLOTS 1
#endif
#include "idle.pml"

bool locked, any;          /* With one offer, any also stands for made and for the list. */
byte toSend, sent, guests; /* toSend is the offer's wanted. */
bool filled[SLOTS];
bool open, visited;        /* For the assertions. */

inline sendGuests() {
    if
    :: any ->
       atomic { !locked -> locked = true };
       do
       :: toSend > 0 && sent < 2 + guests ->
          orWant();
          if
          :: got == NONE -> break
          :: else -> atomic { toSend--; sent++; filled[got] = true; got = NONE }
          fi
       :: else -> break
       od;
       locked = false
    :: else
    fi
}

inline Offer() {
    atomic { !locked -> any = true; toSend = 2 };
    sendGuests()
}

inline admitGuest() { atomic { !locked -> ok = (sent > 0); if :: ok -> sent--; guests++ :: else fi } }

inline visit() {
    admitGuest();
    if
    :: ok -> ok = false; sendGuests(); atomic { assert(open); visited = true }; guests--
    :: else
    fi
}

inline End() {
    do
    :: !any -> break
    :: else ->
       guests == 0;
       atomic {
           !locked;
           if
#ifndef NO_RECHECK
           :: guests > 0
#endif
           :: else -> any = false; toSend = 0; sent = 0
           fi
       }
    od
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
    for (calls : 1 .. 2) {
        open = true;
        Offer();
        if :: true -> visited :: true fi;
        End();
        atomic { open = false; visited = false }
    }
}
