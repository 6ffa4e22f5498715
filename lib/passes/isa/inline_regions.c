// A fusion_region only permits fusion, so its instructions take its place.
#include "passes/passes.h"
#include "pto/names.h"

bool inline_regions(Pass *pass) {
  Builder *b = pass->builder;
  OpVec regions = ops_named(b->arena, pass->module, PTO_FUSION_REGION);
  FOR_EACH(region, regions) {
    Op yield = block_terminator(op_body(*region, 0));
    Values results = op_operands(b->arena, yield);
    erase_op(b, yield);
    build_before(b, *region);
    move_contents(b, op_body(*region, 0));
    replace_op(b, *region, results);
  }
  return true;
}
