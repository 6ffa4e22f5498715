// The vendor's command line, sorted by the step of ours that each part is for.
#ifndef PTO_CC_COMMAND_H
#define PTO_CC_COMMAND_H

#include "ptoc/chips.h"
#include "support/arena.h"

typedef VEC(const char *) Words;

typedef enum { CUBE, VECTOR, HOST, SIDES } Side;
enum { DEVICE_SIDES = HOST };

// What a chip's compiler calls it.
typedef struct {
  PtoChip chip;
  const char *core;  // in --cce-aicore-arch and the __DAV_ macros
  const char *macro; // for our headers
  int number;        // in --npu-arch and __NPU_ARCH__
  int version;       // __CCE_AICORE__
  const char *socs;  // how the names of its parts begin
} Architecture;

typedef struct {
  const char *word;
  const char *language; // from -x, or NULL
  bool is_input;        // otherwise a flag for the linker, whose order among the inputs matters
} Operand;

typedef struct {
  Arena *arena;
  const Architecture *architecture; // NULL if none is named
  bool has_side[DEVICE_SIDES];
  const char *output, *optimisation; // may be NULL
  const char *stop;                  // -c, -S, -E or -fsyntax-only; NULL if it links
  const char *headers;               // a folder for aclrtlaunch_NAME.h, or NULL
  Words common;                      // for every compilation
  Words host;                        // for the host's alone
  Words dependencies;                // -MD and its kin
  VEC(Operand) operands;
} Command;

bool command_read(Command *command, char **arguments);
bool is_kernel_source(const Command *command, const Operand *operand);

void add_word(Arena *arena, Words *words, const char *word);
void add_split(Arena *arena, Words *words, const char *text); // at its spaces
void add_all(Arena *arena, Words *words, Words more);

bool complain(const char *format, ...) PRINTF(1); // and gives false

#endif
