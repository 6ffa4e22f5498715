// FIFOs that convert an accumulator on its way to the vector cores.
#ifndef PTO_PASSES_ISA_EPILOGUES_H
#define PTO_PASSES_ISA_EPILOGUES_H

#include "ir/build.h"

// Turns the pushes of such FIFOs into tpush.fixpipe, each with the scale that was last set for it.
// The chip has one register for all FIFOs, so each push sets it anew.
bool attach_scales(Builder *b, Op func);

// Checks one end against the other, which may be null. A producer learns the consumer's elements.
bool check_epilogue(Op end, Op peer);

#endif
