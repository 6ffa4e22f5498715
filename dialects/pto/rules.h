// Whether a module's instructions are held to their chip's rules.
#ifndef PTO_DIALECTS_PTO_RULES_H
#define PTO_DIALECTS_PTO_RULES_H

#include "ir/ir.h"

#define FORMAT_ATTR "ptoc.format"
#define RULES_ATTR "ptoc.device_rules"

// They are unless it says otherwise, or has a format and says nothing: it was then saved before the
// rules were known.
bool is_under_rules(Op op);

#endif
