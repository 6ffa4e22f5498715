// For the end of a hand-written kernel.
#ifndef PTOC_PIPE_SYNC_H
#define PTOC_PIPE_SYNC_H

#include <pto/pto-inst.hpp> // not the one beside this file, if pto-isa's comes first

// Waits for the kernel's stores, on whichever kind of core it runs.
inline void pipe_sync() { pipe_barrier(PIPE_ALL); }

#endif
