#include "target/target.h"
#include <string.h>

#define KIB INT64_C(1024)

// clang-format off
#define ND             {false, BOX_NONE,      512,  1,  1, false}
#define ZZ             {false, BOX_ROW_MAJOR, 512, 16, 16, false}
#define ZN             {false, BOX_COL_MAJOR, 512, 16, 16, false}
#define NZ(fractal)    {true,  BOX_ROW_MAJOR, fractal, 16, 16, false}
#define HOST_ROWS      {false, BOX_NONE,      512,  1, 16, true}
#define HOST_PANELS    {true,  BOX_ROW_MAJOR, 1024, 16, 16, false}

#define ASCEND                                                                    \
  .row_bytes = 32, .event_ids = 8, .staged = true, .user_tiles = true,            \
  .tile_bytes = 32 * KIB, .widest_row = 32 * KIB, .max_tile_dim = 4080,           \
  .attention_block = {128, 1024}

static const Target targets[] = {
    {"a2a3",
     {[PTO_VEC]     = {PTO_A2A3_VEC, 0, 32, ND},
      [PTO_MAT]     = {PTO_A2A3_MAT, 0, 32, NZ(512)},
      [PTO_LEFT]    = {PTO_A2A3_LEFT, 0, 512, ZZ},
      [PTO_RIGHT]   = {PTO_A2A3_RIGHT, 0, 512, ZN},
      [PTO_ACC]     = {PTO_A2A3_ACC, 0, 512, NZ(1024)},
      [PTO_BIAS]    = {PTO_A2A3_BIAS, 0, 32, ND},
      [PTO_SCALING] = {PTO_A2A3_SCALING, 0, 32, ND}},
     ASCEND, .chip = PTO_CHIP_A2A3, .bitwise_bytes = 2, .max_blocks = 48,
     .macro = "PTO_NPU_ARCH_A2A3", .set_blocks = "set_block_num",
     .npu_arch = 2201, .has_intrinsics = true},
    {"a5",
     {[PTO_VEC]     = {PTO_A5_VEC, 8 * KIB, 32, ND},
      [PTO_MAT]     = {PTO_A5_MAT, 0, 32, NZ(512)},
      [PTO_LEFT]    = {PTO_A5_LEFT, 0, 512, NZ(512)},
      [PTO_RIGHT]   = {PTO_A5_RIGHT, 0, 512, ZN},
      [PTO_ACC]     = {PTO_A5_ACC, 0, 512, NZ(1024)},
      [PTO_BIAS]    = {PTO_A5_BIAS, 0, 32, ND},
      [PTO_SCALING] = {PTO_A5_SCALING, 0, 32, ND},
      [PTO_LEFT_SCALES]  = {PTO_A5_LEFT_SCALES, 0, 32, ND},
      [PTO_RIGHT_SCALES] = {PTO_A5_RIGHT_SCALES, 0, 32, ND}},
     ASCEND, .chip = PTO_CHIP_A5, .moves_by_rows = true, .wide_masks = true, .bitwise_bytes = 4,
     .max_blocks = 72,
     .macro = "PTO_NPU_ARCH_A5", .set_blocks = "set_core_num", .npu_arch = 3101},
    {"cpu",
     {[PTO_VEC]     = {4096 * KIB, 0, 64, ND},
      [PTO_LEFT]    = {4096 * KIB, 0, 64, HOST_ROWS},
      [PTO_RIGHT]   = {4096 * KIB, 0, 64, HOST_PANELS},
      [PTO_ACC]     = {8192 * KIB, 0, 64, HOST_ROWS}},
     .chip = PTO_CHIP_CPU, .row_bytes = 1, .bitwise_bytes = 4,
     .tile_bytes = 64 * KIB, .widest_row = 256 * KIB, .max_tile_dim = 65536,
     .max_blocks = 256, .attention_block = {128, 512},
     .macro = "PTO_TARGET_CPU", .set_blocks = "set_block_num"},
};
// clang-format on

const Target *target_named(const char *name) {
  if (strcmp(name, "a3") == 0) name = "a2a3"; // PTOAS's spelling
  for (size_t i = 0; i < COUNT(targets); i++)
    if (strcmp(targets[i].name, name) == 0) return &targets[i];
  return NULL;
}

const char *target_names(void) { return "a2a3, a5 or cpu"; }

const Target *target_of(Op op) {
  while (op.ptr && !op_has_attr(op, TARGET_ATTR)) op = op_parent(op);
  if (!op.ptr) return &targets[0];
  const char *name = op_string_attr(op, TARGET_ATTR);
  const Target *target = name ? target_named(name) : NULL;
  if (!target)
    loc_error(op_loc(op), "unknown target '%s'; use %s", name ? name : "", target_names());
  return target;
}
