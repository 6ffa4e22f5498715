// PTOAS's binary form of .pto, version 0; docs/pto-as.md gives the layout.
#ifndef PTO_BYTECODE_BYTECODE_H
#define PTO_BYTECODE_BYTECODE_H

#include "ir/ir.h"
#include "support/text.h"

#define BYTECODE_MAGIC "PTOBC" // with its terminator

// Types and attributes are stored as text, and `may_parse` is asked about each first. The module is
// not verified, and is null after an error.
typedef bool TextCheck(Context context, MlirStringRef text, const char *name);
MlirModule read_bytecode(Context context, MlirStringRef bytes, const char *name,
                         TextCheck *may_parse);

// The module is verified, and in PTOAS's conventions.
bool write_bytecode(Op module, Text *out);

#endif
