// Flash attention in its published tiling. A block takes 128 queries through the keys, 256 at a
// time. Its cube makes the scores four tiles ahead; its vector cores take half of the rows each,
// and send back weights; the cube multiplies those by the values, and the vector cores add up.
#pragma once

enum { HEAD = 128, ROWS = 128, KEYS = 256, AHEAD = 4, SLOTS = 8 };
enum {
  SCORE_BYTES = ROWS * KEYS * 4,
  WEIGHT_BYTES = ROWS * KEYS * 2,
  PART_BYTES = ROWS * HEAD * 4
};
enum { RING_BYTES = SLOTS * (SCORE_BYTES + WEIGHT_BYTES + PART_BYTES) }; // of a block
enum { Q, K, V, OUT, RINGS };                                            // the task's tensors
