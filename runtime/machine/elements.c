#include "ptoc/elements.h"

#include <string.h>

const PtoFormat pto_formats[PTO_DTYPE_COUNT] = {
#define PTO_DTYPE(id, code, name, bits, kind, exponent, mantissa, cpp, member, mlir, numpy)        \
  [code] = {                                                                                       \
      code, bits, ((bits) + 7) / 8, PTO_KIND_##kind, exponent, mantissa, name, #cpp, #member,      \
      mlir, numpy},
#include "ptoc/elements.def"
};

static const PtoDType listed[] = {
#define PTO_DTYPE(id, code, ...) code,
#include "ptoc/elements.def"
};

PtoDType pto_integer_type(int bits, PtoKind kind) {
  for (int i = 0; i < PTO_DTYPE_COUNT; i++)
    if (pto_formats[listed[i]].bits == bits && pto_formats[listed[i]].kind == kind)
      return listed[i];
  return PTO_DTYPE_COUNT;
}

PtoElementsText pto_elements_text(PtoElements elements) {
  PtoElementsText all = {""};
  char *end = all.text;
  for (int i = 0; i < PTO_DTYPE_COUNT; i++) {
    if (!(elements >> listed[i] & 1)) continue;
    elements &= ~(1U << listed[i]);
    if (end > all.text) end = stpcpy(end, elements ? ", " : " or ");
    end = stpcpy(end, pto_formats[listed[i]].name);
  }
  return all;
}
