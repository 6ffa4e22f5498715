// A pipeline's ring may lie in the memory of the cores that read it. Its loads and stores still
// name the ring of workspace, which gives their meaning, and carry a Residence, which says where it
// is.
#ifndef PTO_PASSES_TILE_RESIDENCE_H
#define PTO_PASSES_TILE_RESIDENCE_H

#include "tile/tile.h"

// On a load or a store, as an array of these members. On their task, the bytes of vec and of mat
// that all such rings take, from address 0.
#define RESIDENCE_ATTR "on_chip"

typedef struct {
  int64_t space, address;
  int64_t slots, pitch; // the latter in elements, from one slot to the next in workspace
  int64_t rows, cols;   // of a slot on the chip
  int64_t half;         // in vec, the rows from here on are the second core's; 0 if none are
  int64_t in_place;     // whether the tile may lie in the ring, and need not be copied
} Residence;
enum { RESIDENCE_MEMBERS = sizeof(Residence) / sizeof(int64_t) };

static inline bool read_residence(Op access, Residence *out) {
  int64_t at[RESIDENCE_MEMBERS] = {0};
  bool found = op_ints_attr(access, RESIDENCE_ATTR, at, RESIDENCE_MEMBERS) == RESIDENCE_MEMBERS;
  *out = (Residence){at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]};
  return found;
}

static inline Attr attr_residence(Builder *b, Residence r) {
  int64_t at[] = {r.space, r.address, r.slots, r.pitch, r.rows, r.cols, r.half, r.in_place};
  return attr_ints(b, at, RESIDENCE_MEMBERS);
}

#endif
