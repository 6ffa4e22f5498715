// Which bytes a tile, pointer or view stands for, and whether two of them can have any in common.
// Disjointness needs a proof, or one of the two promises in docs/internals/planning.md.
#ifndef PTO_ANALYSIS_OVERLAP_H
#define PTO_ANALYSIS_OVERLAP_H

#include "index/linear.h"
#include "pto/isa.h"

enum { SPACE_GLOBAL = PTO_SPACE_COUNT, SPACE_LIMIT };

// Memory that shares nothing with any other: an argument, a tile that has no address yet, or a
// whole space as the tiles with addresses see it.
typedef struct {
  int id; // from 0, in the order of the text
  int space;
  Value value;   // null for a whole space
  bool anywhere; // an exception: it may be any memory of its space
} Storage;

// In elements, from the first of a tensor view.
typedef struct {
  Linear base; // in bytes
  int rank, elem_bytes;
  bool boxed; // different indices are different elements
  struct WindowAxis {
    Linear offset, stride;
    int64_t size, limit; // upper bounds of the window's extent and the tensor's
  } axes[];
} Window;

typedef struct Choice Choice;
typedef struct {
  Storage *storage;     // null when it depends on the path taken...
  Choice *choice;       // ...and is some part of one of these places
  Linear offset;        // in bytes
  int64_t bytes;        // may be UNBOUNDED
  Range hull;           // every byte that it may be, whatever the offset
  const Window *window; // of a view on global memory
  bool is_view;         // of another tile
  bool is_loose;        // it is somewhere within these bytes, so its own views are too
} Place;

// The places that branches, loops and selects pass to one another.
struct Choice {
  Choice *leader; // of the choices that this one has been joined with
  int id;
  int depth;                  // of the outermost op that makes the choice; held by the leader
  VEC(const Place *) options; // likewise
};

typedef struct {
  Linears linears;
  Map places;
  VEC(Storage *) storages;
  VEC(Choice *) choices;
  Storage *addressed[SPACE_LIMIT], *borrowed[SPACE_LIMIT], *anywhere[SPACE_LIMIT];
} Places;

Places *places_analyse(Arena *arena, Op func, bool arguments_overlap);
const Place *place_of(const Places *places, Value value); // NULL for a value that is not memory
Choice *place_choice(const Place *place);                 // the leader, or NULL
const Place *place_anywhere(Places *places, int space);
// The tiles that FIFOs lend, which take turns in the same slots.
const Place *place_borrowed(Places *places, int space);
// All that a place may be in any iteration; for global memory, at any offset too.
const Place *place_widened(Places *places, const Place *place);

// Both have a storage. `b` is used later, by `apart`.
bool places_overlap(const Place *a, const Place *b, Apart apart);

#endif
