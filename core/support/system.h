// Files and other programs. Each function appends to a text, and gives 0 or an errno.
#ifndef PTO_SUPPORT_SYSTEM_H
#define PTO_SUPPORT_SYSTEM_H

#include "support/text.h"
#include <stdio.h>

int read_stream(FILE *file, Text *text);
int read_file(const char *path, Text *text);

// Runs the words, which end with NULL, without a shell. The errno is of a command that could not
// start; otherwise there is its status, and all that it printed.
int run_command(char *const *words, int *out_status, Text *output);

#endif
