// The scalar buffer that the cores of an a5's block share.
#ifndef PTOC_SSBUF_H
#define PTOC_SSBUF_H

#include "ptoc/base.h"
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The word at a byte offset. One outside the buffer is a fault, and gives a spare word.
PTO_API volatile int32_t *pto_ssbuf_word(int64_t offset);

#ifdef __cplusplus
}
#endif
#endif
