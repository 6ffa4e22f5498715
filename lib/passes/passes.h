// Declares the function of each pass. It returns false after reporting an error.
#ifndef PTO_PASSES_PASSES_H
#define PTO_PASSES_PASSES_H

#include "rewrite/pass.h"

#define PASS(function, ...) bool function(Pass *pass);
#include "passes/passes.def"
#undef PASS

// On a loop: how many slots its tiles take in turn, where the program has said so.
#define STAGES_ATTR "pto.stages"

#endif
