// Writes scalars and control flow (arith, scf, func) as C++, and asks hooks about everything else.
// The text needs <stdint.h> and nothing more. Strings live in the arena of the output text.
#ifndef PTO_EMIT_WRITER_H
#define PTO_EMIT_WRITER_H

#include "ir/ir.h"
#include "support/text.h"

typedef struct Writer Writer;

typedef struct {
  // Writes an op and names its results, or returns false to leave it to the writer. It is offered
  // every op but the terminators. A failure is reported with cpp_fail.
  bool (*op)(Writer *w, Op op);
  // The type of a variable that holds `value`, or NULL to leave it to the writer. May be NULL.
  const char *(*type)(Writer *w, Value value);
  // Whether the surrounding headers already use an identifier. May be NULL.
  bool (*reserved)(const char *name);
} WriterHooks;

// Start with (Writer){.out = text, .hooks = &hooks, .data = yours}.
struct Writer {
  Text *out;
  const WriterHooks *hooks;
  void *data;
  bool failed; // an error has been reported; the text is then of no use

  Map values;                      // Value or function -> what stands for it
  struct NameSet *names, *globals; // identifiers in use: in this function, and outside any
};

// Reports an error at `op`, unless one has been already. Returns true, as a hook that is done does.
bool cpp_fail(Writer *w, Op op, const char *format, ...) PRINTF(3);

// Reading values. Constants and unnamed single-use arithmetic arrive as expressions.
const char *cpp_value(Writer *w, Value value);        // fit to be an argument or an initialiser
const char *cpp_operand(Writer *w, Value value);      // fit to stand beside any operator
const char *cpp_wide_operand(Writer *w, Value value); // ...and, for an index, never a mere int
const char *cpp_type(Writer *w, Value value);
const char *cpp_scalar_type(Type type); // NULL unless it is an integer, index or float
const char *cpp_declaration(Writer *w, const char *type, const char *name); // "float *x"

// Naming values. Identifiers are unique in their function, and never a keyword.
const char *cpp_identifier(Writer *w, const char *wish);
// Picks an identifier after the value's source name, or else `fallback`; the caller declares it.
const char *cpp_name(Writer *w, Value value, const char *fallback);
// Writes `T name = expression;`, with const if it is a scalar.
void cpp_define(Writer *w, Value value, const char *fallback, const char *expression);
// Makes every use of the value read `expression`, which must be fit to stand beside any operator.
void cpp_bind(Writer *w, Value value, const char *expression);

// The identifier of a function, the same at each call.
const char *cpp_function_name(Writer *w, Op func);
Op cpp_callee(Op call); // of a func.call
// Forgets the identifiers of the function before.
void cpp_begin_function(Writer *w);
// Writes a block's ops at the text's depth. A terminator other than func.return is left out.
void cpp_block(Writer *w, Block block);
// Begins a function that has a body, and writes `QUALIFIERS RESULT name(parameters) {`. cpp_close
// ends it, and any other brace that cpp_open wrote.
void cpp_signature(Writer *w, Op func, const char *qualifiers);
void cpp_open(Writer *w, const char *format, ...) PRINTF(2); // appends " {" and indents
void cpp_close(Writer *w);

#endif
