// An opcode for each row of ptoc/instructions.def.
#ifndef PTOC_INSTRUCTIONS_H
#define PTOC_INSTRUCTIONS_H

typedef enum {
#define PTO_REGULAR(form, name, ...) PTO_OP_##name,
#define PTO_SPECIAL(form, name, ...) PTO_OP_##name,
#define PTO_PLAIN(name, ...) PTO_OP_##name,
#include "ptoc/instructions.def"
  PTO_OPCODE_COUNT
} PtoOpcode;

#endif
