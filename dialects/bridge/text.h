// What every reader of IR does to its text first.
#ifndef PTO_BRIDGE_TEXT_H
#define PTO_BRIDGE_TEXT_H

#include <mlir-c/Support.h>
#include <string.h>

static inline MlirStringRef br_without_byte_order_mark(MlirStringRef text) {
  size_t mark = text.length >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  return mlirStringRefCreate(text.data + mark, text.length - mark);
}

#endif
