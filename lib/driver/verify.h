// Checks that each step of compiling keeps a program's values, on arguments that the user gave.
// Each function is true at once if there are none, and false after reporting an error.
#ifndef PTO_DRIVER_VERIFY_H
#define PTO_DRIVER_VERIFY_H

#include "driver/program.h"

// Start with (Verifier){.arena = arena, .options = options}.
typedef struct {
  Arena *arena;
  const PtoVerification *options;
  PtoArgument *expected, *actual; // each with storage of its own
  Type *elements;
  const char **names;
  const char *last_text; // of the program when it was last judged
} Verifier;

// What the program observes goes to observed.f64 in the directory, as interpret.h describes.
bool verify_start(Verifier *verifier, Op entry, const char *directory);
bool verify_pass(Verifier *verifier, Op entry, const char *pass);
bool verify_program(Verifier *verifier, const Program *program, const char *directory);

#endif
