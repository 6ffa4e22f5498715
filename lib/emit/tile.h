// Tile C++: functions of the pto dialect, written against pto/pto-inst.hpp. Tiles must have their
// addresses. Both functions return false after reporting an error.
#ifndef PTO_EMIT_TILE_H
#define PTO_EMIT_TILE_H

#include "ir/ir.h"
#include "support/text.h"

#define TRACE_ATTR "pto.trace" // on an addptr, asks for a comment

// Every function but those marked pto_exec.entry, callees first.
bool emit_tile_module(Op module, Text *out);

// One function after its callees, all `static`. `*out_name` is its C++ name, which lives in the
// text's arena. #line gives each instruction its source's line. Texts of different kernels of a
// module can share a translation unit.
bool emit_tile_kernel(Op func, Text *out, const char **out_name);

// Whether a function is marked pto.entry, or is the only one that its module defines.
bool tile_is_entry(Op func);

#endif
