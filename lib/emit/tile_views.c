// Views of global memory, as GlobalTensors. Whatever is constant goes into the C++ type.
#include "emit/tile_impl.h"
#include "ir/names.h"
#include <inttypes.h>
#include <string.h>

// What holds for every view that one variable may be; DYNAMIC where they differ. The ISA's tensors
// have rank 5, and a view fills the last dimensions.
typedef struct {
  int64_t sizes[PTO_MAX_RANK], strides[PTO_MAX_RANK];
  int layout, first; // the first dimension in use
  const char *alias;
} ViewForm;

// Template arguments are ints, and -1 means dynamic.
static int64_t static_extent(Value value) {
  int64_t constant = constant_or_dynamic(value);
  return constant >= 0 && constant <= INT32_MAX ? constant : DYNAMIC;
}

static ViewForm *form_of(Writer *w, Value view);

static ViewForm own_form(Writer *w, Op op, const GlobalView *view) {
  ViewForm form = {.layout = MAX(enum_read(op_attr(op, "layout"), ENUM_LAYOUT), 0)};
  if (view->offsets[0].ptr) form = *form_of(w, view->base);
  form.first = PTO_MAX_RANK - view->rank;
  for (int d = 0; d < view->rank; d++) {
    form.sizes[form.first + d] = static_extent(view->sizes[d]);
    if (view->strides[d].ptr) form.strides[form.first + d] = static_extent(view->strides[d]);
  }
  return form;
}

static void join(Writer *w, Op op, ViewForm *form, ViewForm other) {
  if (form->layout != other.layout || form->first != other.first)
    cpp_fail(w, op, "gives a view that shares a variable with one of another rank or layout");
  for (int d = form->first; d < PTO_MAX_RANK; d++) {
    if (form->sizes[d] != other.sizes[d]) form->sizes[d] = DYNAMIC;
    if (form->strides[d] != other.strides[d]) form->strides[d] = DYNAMIC;
  }
}

// A function's parameter has the sizes of its type, any strides, and layout nd.
static ViewForm passed_form(Type type) {
  Shape shape;
  if (!tensor_view_read(type, &shape)) partition_view_read(type, &shape);
  ViewForm form = {.first = PTO_MAX_RANK - shape.rank};
  for (int d = 0; d < shape.rank; d++) {
    form.sizes[form.first + d] = shape.dims[d] <= INT32_MAX ? shape.dims[d] : DYNAMIC;
    form.strides[form.first + d] = DYNAMIC;
  }
  return form;
}

static ViewForm declared_form(Op op) {
  ViewForm form = passed_form(value_type(op_result(op, 0)));
  if (op_ints_attr(op, STRIDES_ATTR, form.strides + form.first, PTO_MAX_RANK - form.first) > 0)
    return form;
  for (int64_t d = PTO_MAX_RANK - 1, stride = 1; d >= form.first; d--) {
    form.strides[d] = MIN(stride, INT32_MAX);
    stride = form.strides[d] * MAX(form.sizes[d], 0);
  }
  return form;
}

// Nothing in the module passes such a parameter, so it has the layout that its tiles ask for.
static int layout_of_parameter(Value view) {
  enum { MX_A_ZZ = 5, MX_B_NN = 8 }; // of #pto.layout
  FOR_USES(use, view) {
    Op user = use_owner(use);
    if (!is_pto_tload(user) && !is_pto_tstore(user)) continue;
    TileBuf tile = tile_storage(isa_operand(user, is_pto_tload(user) ? "dst" : "src"));
    bool by_cols = tile.box ? tile.box == BOX_COL_MAJOR && !tile.col_major : tile.col_major;
    int stated = enum_read(op_attr(user, "layout"), ENUM_LAYOUT);
    bool scales = tile.box && format_of(tile.elem)->id == PTO_F8E8M0;
    return stated >= 0 ? stated : !scales ? by_cols : tile.col_major ? MX_B_NN : MX_A_ZZ;
  }
  return 0;
}

static bool is_called(Op func) {
  FOR_NESTED(op, op_parent(func))
    if (is_func_call(op) && SAME(cpp_callee(op), func)) return true;
  return false;
}

// The unused dimensions have one element, so their strides are never multiplied by more than 0.
static void fill_unused(ViewForm *form) {
  int64_t size = form->sizes[form->first], stride = form->strides[form->first];
  bool known = size != DYNAMIC && stride != DYNAMIC && size * stride <= INT32_MAX;
  for (int d = 0; d < form->first; d++) {
    form->sizes[d] = 1;
    form->strides[d] = known ? size * stride : 0;
  }
}

static ViewForm *form_of(Writer *w, Value view) {
  Arena *arena = w->out->arena;
  Map *forms = &tile_writer(w)->forms;
  ViewForm *form = map_get(forms, view.ptr);
  if (form) return form;
  bool crosses;
  ValueVec members = same_variable(arena, view, &crosses);
  form = ARENA_NEW(arena, ViewForm, 1);
  *form = passed_form(value_type(view));
  bool started = crosses;
  FOR_EACH(member, members) {
    GlobalView made = {0};
    Op def = value_def(*member);
    map_put(arena, forms, member->ptr, form);
    if (!is_pto_declare_global(def) && !isa_global_view(def, &made)) continue;
    ViewForm own = is_pto_declare_global(def) ? declared_form(def) : own_form(w, def, &made);
    if (crosses) memcpy(own.sizes, form->sizes, sizeof own.sizes);
    if (started) join(w, def, form, own);
    else *form = own;
    started = true;
  }
  if (members.len == 1 && !value_def(view).ptr && is_func_func(value_owner(view)) &&
      !is_called(value_owner(view)))
    form->layout = layout_of_parameter(view);
  form->alias = NULL;
  fill_unused(form);
  return form;
}

void describe_view(Writer *w, Value view, PtoOperand *out) {
  const ViewForm *form = form_of(w, view);
  out->layout = form->layout;
  out->rows = MAX(form->sizes[PTO_MAX_RANK - 2], PTO_UNKNOWN);
  out->cols = MAX(form->sizes[PTO_MAX_RANK - 1], PTO_UNKNOWN);
  out->row_stride = MAX(form->strides[PTO_MAX_RANK - 2], PTO_UNKNOWN);
  out->col_stride = MAX(form->strides[PTO_MAX_RANK - 1], PTO_UNKNOWN);
}

static void append_extents(Text *text, const char *name, const int64_t *extents) {
  for (int d = 0; d < PTO_MAX_RANK; d++)
    text_printf(text, "%s%" PRId64, d ? ", " : name, extents[d] == DYNAMIC ? -1 : extents[d]);
  text_printf(text, ">");
}

const char *view_type(Writer *w, Value view) {
  ViewForm *form = form_of(w, view);
  if (form->alias) return form->alias;
  Type elem = elem_of(value_type(view));
  Text type = {.arena = w->out->arena}, wish = type;
  text_printf(&type, "GlobalTensor<%s", elem_type(w, value_owner(view), elem));
  append_extents(&type, ", pto::Shape<", form->sizes);
  append_extents(&type, ", pto::Stride<", form->strides);
  text_printf(&type, form->layout ? ", pto::%s>" : ">", enum_member(w, ENUM_LAYOUT, form->layout));
  if (!tile_writer(w)->aliases) return type.at;
  for (int d = form->first; d < PTO_MAX_RANK; d++) {
    text_printf(&wish, d == form->first ? "Global_" : "x");
    text_printf(&wish, form->sizes[d] == DYNAMIC ? "N" : "%" PRId64, form->sizes[d]);
  }
  text_printf(&wish, "_%s", type_text(elem).s);
  return form->alias = type_alias(w, wish.at, type.at);
}

// One size or stride of a tensor, counted in the ISA's dimensions, fit to be an operand.
static const char *read_extent(Writer *w, Value view, int d, bool stride) {
  const ViewForm *form = form_of(w, view);
  GlobalView made;
  if (isa_global_view(value_def(view), &made) && stride && made.offsets[0].ptr)
    return read_extent(w, made.base, d, true);
  if (isa_global_view(value_def(view), &made))
    return cpp_operand(w, (stride ? made.strides : made.sizes)[d - form->first]);
  int64_t known = (stride ? form->strides : form->sizes)[d];
  if (known != DYNAMIC) return arena_printf(w->out->arena, "%" PRId64, known);
  return arena_printf(w->out->arena, "%s.Get%s(%d)", cpp_operand(w, view),
                      stride ? "Stride" : "Shape", d);
}

// The address of a window's first element. Constant terms are summed, and all is in 64 bits.
static const char *window_address(Writer *w, Op op, const GlobalView *window) {
  const ViewForm *source = form_of(w, window->base);
  GlobalView whole;
  Text text = {.arena = w->out->arena};
  bool direct = isa_global_view(value_def(window->base), &whole);
  text_printf(&text, direct ? "%s" : "%s.data()",
              cpp_operand(w, direct ? whole.base : window->base));
  int64_t sum = 0;
  for (int d = 0; d < window->rank; d++) {
    int64_t offset = constant_or_dynamic(window->offsets[d]), term;
    int64_t stride =
        direct ? constant_or_dynamic(whole.strides[d]) : source->strides[source->first + d];
    if (offset == 0) continue;
    if (offset != DYNAMIC && stride != DYNAMIC) {
      if (__builtin_mul_overflow(offset, stride, &term) || __builtin_add_overflow(sum, term, &sum))
        cpp_fail(w, op, "has an offset that does not fit in 64 bits");
      continue;
    }
    const char *step = read_extent(w, window->base, source->first + d, true);
    if (stride == 1) text_printf(&text, " + %s", cpp_operand(w, window->offsets[d]));
    else text_printf(&text, " + %s * %s", cpp_wide_operand(w, window->offsets[d]), step);
  }
  if (sum) text_printf(&text, " + %" PRId64, sum);
  return text.at;
}

static void declare_view(Writer *w, Op op, const GlobalView *view) {
  Value result = op_result(op, 0);
  const ViewForm *form = form_of(w, result);
  bool is_window = view->offsets[0].ptr;
  Text sizes = {.arena = w->out->arena}, strides = sizes;
  for (int d = form->first; d < PTO_MAX_RANK; d++) {
    if (form->sizes[d] == DYNAMIC)
      text_printf(&sizes, "%s%s", sizes.len ? ", " : "",
                  cpp_value(w, view->sizes[d - form->first]));
    if (form->strides[d] == DYNAMIC)
      text_printf(&strides, "%s%s", strides.len ? ", " : "",
                  read_extent(w, is_window ? view->base : result, d, true));
  }
  const char *address = is_window ? window_address(w, op, view) : cpp_value(w, view->base);
  const char *type = view_type(w, result), *name = cpp_name(w, result, "view");
  if (strides.len)
    text_line(w->out, "%s %s(%s, {%s}, {%s});", type, name, address, text_string(&sizes),
              strides.at);
  else if (sizes.len) text_line(w->out, "%s %s(%s, {%s});", type, name, address, sizes.at);
  else text_line(w->out, "%s %s(%s);", type, name, address);
}

static bool asks_extent(Op op) {
  return is_pto_get_tensor_view_dim(op) || is_pto_get_tensor_view_stride(op);
}

// Windows and sizes come straight from the operands of make_tensor_view.
static bool needs_object(Value view) {
  FOR_USES(use, view)
    if (!is_pto_partition_view(use_owner(use)) && !asks_extent(use_owner(use))) return true;
  return false;
}

static void write_dim(Writer *w, Op op) {
  Value view = isa_operand(op, "source"), dim = isa_operand(op, "dim");
  int first = form_of(w, view)->first;
  int64_t constant;
  bool stride = is_pto_get_tensor_view_stride(op);
  Text text = {.arena = w->out->arena};
  if (!value_constant(dim, &constant)) {
    for (constant = 0; first + constant < PTO_MAX_RANK - 1; constant++)
      text_printf(&text, "%s == %" PRId64 " ? %s : ", cpp_operand(w, dim), constant,
                  read_extent(w, view, first + (int)constant, stride));
  }
  text_printf(&text, "%s", read_extent(w, view, first + (int)constant, stride));
  cpp_define(w, op_result(op, 0), "size", text.at);
}

bool write_view_op(Writer *w, Op op) {
  GlobalView view;
  bool is_dim = asks_extent(op);
  if (!is_dim && !isa_global_view(op, &view)) return false;
  if (!value_is_used(op_result(op, 0))) return true;
  if (is_dim) write_dim(w, op);
  else if (needs_object(op_result(op, 0))) declare_view(w, op, &view);
  return true;
}
