// Builds instructions within the rules of the chip, as ptoc/rules.h gives them.
#ifndef PTO_PASSES_LOWER_FITTING_H
#define PTO_PASSES_LOWER_FITTING_H

#include "passes/lower/lowering.h"

// Gives an instruction that was just built the scratch that it needs, and indices of the sign that
// it expects. It may be replaced.
void fit_instruction(Lowering *l, Op op);

// A tload, or one for each line where the window's lines may be too far apart for that.
void load_within_limits(Lowering *l, Value window, Value tile);

// A textract of `part` from `whole`, or a tinsert; or else the elements one by one, where the chip
// cannot cut there. `valid` is the part's.
void move_rectangle(Lowering *l, bool extracts, Value part, Value whole, Value row, Value col,
                    Valid valid);

// Whether a patterned tgather writes its results as one run, and so expects all of each row valid.
bool packs_gathered_rows(const Target *target);

#endif
