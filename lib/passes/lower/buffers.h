// The ISA's tile buffers, and views of them.
#ifndef PTO_PASSES_LOWER_BUFFERS_H
#define PTO_PASSES_LOWER_BUFFERS_H

#include "pto/build.h"
#include "tile/tile.h"

TileBuf storage_of(Value buffer);
Value new_buffer(Builder *b, TileBuf storage, Valid valid); // null members stand for the whole
Value with_valid(Builder *b, Value buffer, Valid valid);    // the same bytes
Value part_of(Builder *b, Value buffer, Value row, int64_t rows, int64_t cols, Valid valid);
Value part_at(Builder *b, Value buffer, Valid corner, int64_t rows, int64_t cols, Valid valid);
Value new_buffer_at(Builder *b, TileBuf storage, Value address, Valid valid); // an i64, or null
Value seen_as(Builder *b, Value buffer, TileBuf storage);                     // all of it valid
// With no more rows and columns than the tile has: padding differs from tile to tile.
Value trimmed(Builder *b, Value buffer, int64_t rows, int64_t cols, Valid valid);
// Its bytes as other elements. If they have another width, so many of them are valid.
Value reinterpret(Builder *b, Value buffer, Type elem, Valid valid);
// For instructions that only move elements, but take neither bf16 nor unsigned ones.
Type plain_element(Type elem);

#endif
