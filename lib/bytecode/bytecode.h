// PTOAS's binary form of .pto, version 0.
//
// A file is "PTOBC\0", a 16-bit version, 16 bits of flags and a 32-bit length, all little-endian.
// Sections follow, each with a byte for its kind and a 32-bit length: strings, types, attribute
// dictionaries, constants, the module, and perhaps debug information. Types and dictionaries are
// MLIR text, and other numbers are LEB128. An op is a 16-bit opcode from opcodes.c, or 0xFFFF and
// its name.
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
