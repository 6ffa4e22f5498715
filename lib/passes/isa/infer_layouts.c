// A tensor view without a layout gets the one that its constant sizes and strides imply.
#include "passes/passes.h"
#include "pto/build.h"
#include "pto/row.h"

// What the loads and stores of a view's windows ask for: their own layout, or their tile's.
static int layout_of_uses(Value view) {
  FOR_USES(use, view) {
    Op user = use_owner(use);
    int layout = VIEW_INFERRED;
    if (is_pto_partition_view(user)) {
      layout = layout_of_uses(op_result(user, 0));
    } else if (is_pto_tload(user) || is_pto_tstore(user)) {
      TileBuf tile = tile_storage(isa_operand(user, is_pto_tload(user) ? "dst" : "src"));
      layout = enum_read(op_attr(user, "layout"), ENUM_LAYOUT);
      if (layout == VIEW_INFERRED && tile.col_major && !tile.box) layout = VIEW_DN;
    }
    if (layout != VIEW_INFERRED) return layout;
  }
  return VIEW_INFERRED;
}

// Boxes of 16 rows by 32 bytes, in the last two of five dimensions.
static bool is_boxed(const GlobalView *view) {
  int64_t width = 32 / elem_bytes(elem_of(value_type(view->base)));
  return view->rank == 5 && value_is(view->sizes[3], 16) && value_is(view->sizes[4], width) &&
         value_is(view->strides[4], 1) && value_is(view->strides[3], width) &&
         value_is(view->strides[2], 16 * width);
}

static bool feeds_boxes(Value view) {
  FOR_USES(use, view) {
    Op user = use_owner(use);
    if (is_pto_partition_view(user) && feeds_boxes(op_result(user, 0))) return true;
    for (int i = 0; i < op_operand_count(user); i++)
      if (tile_storage(op_operand(user, i)).box) return true;
  }
  return false;
}

// Whether neighbours along a dimension are neighbours in memory, or it has no two elements.
static bool is_dense(const GlobalView *view, int d) {
  return value_is(view->strides[d], 1) || value_is(view->sizes[d], 1);
}

static int implied_layout(Op op, const GlobalView *view) {
  int last = view->rank - 1;
  if (is_boxed(view) && feeds_boxes(op_result(op, 0))) return VIEW_NZ;
  if (!last) return VIEW_ND;
  bool by_rows = is_dense(view, last), by_cols = is_dense(view, last - 1);
  int wanted = layout_of_uses(op_result(op, 0));
  if (by_rows == by_cols && wanted != VIEW_INFERRED) return wanted;
  return value_is(view->strides[last - 1], 1) && !by_rows ? VIEW_DN : VIEW_ND;
}

// The chip copies runs of elements, and never reads the stride along a run.
static void check_runs(Op op, const GlobalView *view, int layout) {
  int along = view->rank - 1 - (layout == VIEW_DN);
  int64_t stride;
  if (layout > VIEW_DN || along < 0 || is_dense(view, along) ||
      !value_constant(view->strides[along], &stride))
    return;
  loc_warning(op_loc(op), "layout %s needs stride 1 in dimension %d on the chip, not %lld",
              enumeration(ENUM_LAYOUT)->words[layout], along, (long long)stride);
}

bool infer_layouts(Pass *pass) {
  FOR_NESTED(op, pass->module) {
    GlobalView view;
    if (!is_pto_make_tensor_view(op) || !isa_global_view(op, &view)) continue;
    int layout = enum_read(op_attr(op, "layout"), ENUM_LAYOUT);
    if (layout == VIEW_INFERRED) layout = implied_layout(op, &view);
    op_set_attr(op, "layout", enum_get(op_context(op), ENUM_LAYOUT, layout));
    if (!target_is_host(pass->target)) check_runs(op, &view, layout);
  }
  return true;
}
