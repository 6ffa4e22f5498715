#ifndef SCALED_ADD_H
#define SCALED_ADD_H

#include <cstdint>
#include <vector>

// How to launch the kernel: which one, on how many blocks, and the bytes of its tiling data.
struct Launch {
  uint64_t key;
  int blocks;
  std::vector<uint8_t> tiling;
};

Launch plan_scaled_add(int64_t length, float alpha, bool relu);

#endif
