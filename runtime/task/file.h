#ifndef PTO_TASK_FILE_H
#define PTO_TASK_FILE_H

#include "ptoc/base.h"
#include <stdbool.h>
#include <stdio.h>

// Returns false with errno set.
typedef bool FileWriter(FILE *file, const void *context);

// Writes beside `path` and renames, so that a failure leaves the old file as it was. Links are
// followed and permissions kept; a device or a pipe is written in place.
bool file_replace(const char *path, FileWriter *write, const void *context, PtoError *error);

#endif
