// Which earlier instructions a later one must not overtake: those that touch some of the same
// bytes, where either writes.
#ifndef PTO_ANALYSIS_HAZARDS_H
#define PTO_ANALYSIS_HAZARDS_H

#include "analysis/flow.h"

// The accesses of the instructions recorded so far, which come in the order of the text.
typedef struct History History;

History *history_create(const Flow *flow);
void history_clear(History *history);
void history_record(History *history, const Step *step);

// For any two instructions, recorded or not.
bool steps_conflict(const History *history, const Step *earlier, const Step *later, Apart apart);

typedef struct {
  const Step *step; // the later instruction
  Pipe pipe;        // of the earlier ones
  int since;        // only those with this index or a higher one
  Apart apart;
  // Optional: whether an earlier instruction is ordered already, and so of no interest.
  bool (*is_ordered)(const Step *earlier, const void *data);
  const void *data;
} HazardQuery;

// The latest such instruction, or NULL; a pipe finishes in order, so waiting for it does for all.
// To keep the search short, an access that lies far enough back counts as a hazard unseen.
const Step *latest_hazard(const History *history, HazardQuery query);

// After how many iterations the places that a loop's instructions use come round again; at least 1.
int64_t hazard_period(const Flow *flow, const Step *loop);

// The spaces, as bits, in which a loop with a constant number of iterations uses the same places
// whenever it runs, and would use them again in the same order if it went on.
unsigned steady_spaces(const History *history, const Step *loop);
// Those in which two instructions could conflict at all.
unsigned contested_spaces(const History *history, const Step *a, const Step *b);

// So many iterations of a loop apart; or, when that is `most`, at least so many.
Apart iterations_apart(const Step *loop, int64_t iterations, int64_t most);

#endif
