// What a report shows of a program directory, beyond its files. Whatever cannot be read is left
// out.
#ifndef PTO_REPORT_PARTS_H
#define PTO_REPORT_PARTS_H

#include "ir/ir.h"
#include <cjson/cJSON.h>

// {"graphs": [{"level", "name", "drawn"}], "svg": the drawn ones in order, "problem"}.
// `scratch` names a file that may be written.
cJSON *draw_levels(Arena *arena, Context context, const char *program, const char *scratch);

// Of a .pto file: {"steps": [mnemonic], "tiles": [{"name", "space", "from", "to", "first",
// "last"}]}, in which a tile holds the bytes [from, to) during the steps [first, last].
cJSON *describe_memory(Arena *arena, Context context, const char *path);

#endif
