// What the files of the C++ writer share.
#ifndef PTO_EMIT_WRITER_IMPL_H
#define PTO_EMIT_WRITER_IMPL_H

#include "emit/writer.h"

// How tightly an expression holds together.
typedef enum { PRIMARY, PRODUCT, SUM, LOOSE } Binding;

typedef struct {
  const char *text;
  Binding binding;
  bool narrow; // C++ takes it for an int, whatever the value's type
} Expression;

void cpp_set(Writer *w, Value value, Expression expression);
Expression cpp_get(Writer *w, Value value);

// Each is false for an op that is not its own.
bool write_scalar_op(Writer *w, Op op);
bool write_control_op(Writer *w, Op op);

#endif
