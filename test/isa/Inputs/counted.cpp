// Counts the instructions that run, when linked with --wrap=pto_issue.
#include <pto/pto-inst.hpp>
#include <ptoc/rules.h>
using namespace pto;

static int counts[PTO_OPCODE_COUNT];

extern "C" {
void __real_pto_issue(const PtoCall *call);
void __wrap_pto_issue(const PtoCall *call) { counts[call->opcode]++, __real_pto_issue(call); }

void clear_counts() { __builtin_memset(counts, 0, sizeof counts); }
int opcode_count() { return PTO_OPCODE_COUNT; }
int count_of(PtoOpcode opcode) { return counts[opcode]; }
const char *name_of(PtoOpcode opcode) { return pto_instruction(opcode)->name; }
}
