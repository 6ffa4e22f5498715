#include "emit/orchestration.h"
#include "bridge/bridge.h"
#include "emit/writer.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "pto/isa.h"
#include <inttypes.h>
#include <string.h>

typedef struct {
  const Target *target;
  Map kernels; // a task's `callee` to its place in `callees`
  Callees callees;
  const char *arguments; // the identifier that each task's arguments have in their own block
  Submits *submits;
  size_t counted;   // the bytes of the text before the last of those
  size_t allocated; // of the ops that follow, along with an earlier one
} Host;

Callees callees_of(Arena *arena, Op entry) {
  Callees callees = {0};
  Map seen = {0};
  FOR_NESTED(op, entry)
    for (Core core = 0; is_exec_submit(op) && core < CORE_COUNT; core++) {
      Attr name = op_attr(op, core_attrs[core]);
      if (!name.ptr || map_get(&seen, name.ptr)) continue;
      map_put(arena, &seen, name.ptr, op.ptr);
      VEC_PUSH(arena, &callees, (Callee){name, op});
    }
  return callees;
}

static const char *as_u32(Writer *w, Value value) {
  int64_t constant;
  if (value_constant(value, &constant) && constant >= 0 && constant <= INT32_MAX)
    return cpp_value(w, value);
  return arena_printf(w->out->arena, "uint32_t(%s)", cpp_value(w, value));
}

// Declares `name_suffix[]`, for the axes of `shape`. Dynamic axes take their values from `given`.
static const char *write_list(Writer *w, const char *name, const char *suffix, Shape shape,
                              Group given) {
  Text list = {.arena = w->out->arena};
  for (int d = 0, next = 0; d < shape.rank; d++) {
    if (d) text_printf(&list, ", ");
    if (given.count < shape.rank && shape.dims[d] != DYNAMIC)
      text_printf(&list, "%" PRId64, shape.dims[d]);
    else text_printf(&list, "%s", as_u32(w, group_at(given, next++)));
  }
  const char *identifier = cpp_identifier(w, arena_printf(w->out->arena, "%s_%s", name, suffix));
  text_line(w->out, "const uint32_t %s[] = {%s};", identifier, text_string(&list));
  return identifier;
}

// An allocation costs as much as a task, so those that adjoin are made at once.
static bool write_alloc(Writer *w, Op first) {
  Host *host = w->data;
  Arena *arena = w->out->arena;
  if (host->allocated) return host->allocated--, true;
  VEC(const char *) names = {0};
  Text infos = {.arena = arena};
  for (Op op = first; is_exec_alloc(op) && names.len < PTO_MAX_TASK_TENSORS; op = op_next(op)) {
    Shape shape = value_shape(op_result(op, 0));
    const char *name = cpp_name(w, op_result(op, 0), "temporary");
    const char *sizes = write_list(w, name, "shape", shape, exec_alloc_sizes(op));
    const char *info = cpp_identifier(w, arena_printf(arena, "%s_info", name));
    text_line(w->out, "TensorCreateInfo %s(%s, %d, DataType::%s);", info, sizes, shape.rank,
              dtype_of(shape.elem)->member);
    if (op_has_attr(op, "fill")) // the bits of an element
      text_line(w->out, "%s.set_initial_value(%" PRIu64 "ULL);", info,
                (uint64_t)op_int_attr(op, "fill", 0));
    text_printf(&infos, "%s%s", names.len ? ", " : "", info);
    VEC_PUSH(arena, &names, name);
  }
  const char *owner =
      cpp_identifier(w, arena_printf(arena, "%s_owner", names.len ? names.at[0] : ""));
  text_line(w->out, "TaskOutputTensors %s = alloc_tensors(%s);", owner, text_string(&infos));
  FOR_EACH(name, names)
    text_line(w->out, "const ChipTensor &%s = %s.get_ref(%td);", *name, owner, name - names.at);
  host->allocated = names.len - 1;
  return true;
}

// Compilers read a string much sooner than a list of numbers.
static bool write_constant(Writer *w, Op op) {
  enum { LINE = 24 }; // bytes
  Shape shape = value_shape(op_result(op, 0));
  MlirStringRef bytes = br_elements_bytes(op_attr(op, "value"));
  const char *name = cpp_name(w, op_result(op, 0), "constant");
  const char *sizes = write_list(w, name, "shape", shape, (Group){op, 0, 0});
  const char *data = cpp_identifier(w, arena_printf(w->out->arena, "%s_data", name));
  text_line(w->out, "alignas(64) static const char %s[] =", data);
  for (size_t at = 0; at < bytes.length;) {
    char line[4 * LINE + 1], *end = line;
    for (int i = 0; i < LINE && at < bytes.length; i++, at++) {
      *end++ = '\\';
      for (int shift = 6; shift >= 0; shift -= 3)
        *end++ = (char)('0' + ((unsigned char)bytes.data[at] >> shift & 7));
    }
    *end = 0;
    text_line(w->out, "    \"%s\"%s", line, at == bytes.length ? ";" : "");
  }
  text_line(w->out, "const ChipTensor %s = make_tensor_external((void *)%s, %s, %d, DataType::%s);",
            name, data, sizes, shape.rank, dtype_of(shape.elem)->member);
  return true;
}

static bool write_view(Writer *w, Op op) {
  Shape shape = value_shape(op_result(op, 0));
  const char *name = cpp_name(w, op_result(op, 0), "part");
  const char *sizes = write_list(w, name, "shape", shape, exec_view_sizes(op));
  const char *offsets = write_list(w, name, "offsets", shape, exec_view_offsets(op));
  text_line(w->out, "const ChipTensor %s = %s.view(%s, %s);", name,
            cpp_operand(w, op_operand(op, 0)), sizes, offsets);
  return true;
}

static bool write_reshape(Writer *w, Op op) {
  Shape shape = value_shape(op_result(op, 0));
  const char *name = cpp_name(w, op_result(op, 0), "reshaped");
  const char *sizes = write_list(w, name, "shape", shape, (Group){op, 1, op_operand_count(op) - 1});
  text_line(w->out, "const ChipTensor %s = %s.reshape(%s, %d);", name,
            cpp_operand(w, op_operand(op, 0)), sizes, shape.rank);
  return true;
}

static bool write_dim(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  int64_t axis;
  if (!value_constant(op_operand(op, 1), &axis) || axis < 0 ||
      axis >= value_shape(op_operand(op, 0)).rank)
    return cpp_fail(w, op, "expects a constant axis of its buffer");
  const char *buffer = cpp_operand(w, op_operand(op, 0));
  cpp_define(w, op_result(op, 0), arena_printf(arena, "%s_size%" PRId64, buffer, axis),
             arena_printf(arena, "%s.shapes[%" PRId64 "]", buffer, axis));
  return true;
}

// A small array of scalars, which the orchestration keeps to itself.
static bool write_array(Writer *w, Op op) {
  Shape shape = value_shape(op_result(op, 0));
  if (shape.rank != 1 || shape.dims[0] < 1 || !cpp_scalar_type(shape.elem))
    return cpp_fail(w, op, "expects one static size on the host");
  text_line(w->out, "%s %s[%" PRId64 "] = {};", cpp_scalar_type(shape.elem),
            cpp_name(w, op_result(op, 0), "array"), shape.dims[0]);
  return true;
}

// A tensor's element waits for the tasks that use it, so the run may have failed meanwhile.
static bool write_access(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  int stores = is_memref_store(op);
  Value buffer = op_operand(op, stores), element = stores ? op_operand(op, 0) : op_result(op, 0);
  Shape shape = value_shape(buffer);
  const char *name = cpp_operand(w, buffer), *type = cpp_type(w, element);
  if (is_memref_alloca(value_def(buffer))) {
    const char *item =
        arena_printf(arena, "%s[%s]", name, cpp_value(w, op_operand(op, stores + 1)));
    if (stores) text_line(w->out, "%s = %s;", item, cpp_value(w, element));
    else cpp_define(w, element, "item", item);
    return true;
  }
  const char *place = write_list(w, name, "place", shape, (Group){op, stores + 1, shape.rank});
  if (stores)
    text_line(w->out, "set_tensor_data<%s>(%s, %d, %s, %s);", type, name, shape.rank, place,
              cpp_value(w, element));
  else
    cpp_define(
        w, element, "element",
        arena_printf(arena, "get_tensor_data<%s>(%s, %d, %s)", type, name, shape.rank, place));
  text_line(w->out, "if (rt_is_fatal()) return;");
  return true;
}

// The loop ends early once the run has failed, or been interrupted.
static bool write_scope(Writer *w, Op op) {
  (void)op;
  text_line(w->out, "if (rt_is_fatal()) return;");
  text_line(w->out, "PTO2_SCOPE_GUARD();");
  return true;
}

static bool write_threads(Writer *w, Op op) {
  cpp_define(w, op_result(op, 0), "threads", "rt_available_cluster_count()");
  return true;
}

static bool write_require(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  const char *position = loc_position(arena, op_loc(op));
  Text format = {.arena = arena}, values = {.arena = arena};
  for (const char *c = position; c && *c; c++) text_printf(&format, *c == '%' ? "%%%%" : "%c", *c);
  if (position) text_printf(&format, ": ");
  for (const char *c = op_string_attr(op, "message"); *c; c++) {
    if (strncmp(c, "{}", 2) == 0) text_printf(&format, "%%lld"), c++;
    else text_printf(&format, *c == '%' ? "%%%%" : "%c", *c);
  }
  for (int i = 1; i < op_operand_count(op); i++)
    text_printf(&values, ", (long long)%s", cpp_operand(w, op_operand(op, i)));
  cpp_open(w, "if (!%s)", cpp_operand(w, op_operand(op, 0)));
  text_line(w->out, "rt_report_fatal(PTO2_ERROR_INVALID_ARGS, %s%s);",
            quote_c(arena, text_string(&format)), text_string(&values));
  text_line(w->out, "return;");
  cpp_close(w);
  return true;
}

// Only ptoc's runtime has this call; a program holds it only while it is being debugged.
static bool write_record(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  Value buffer = exec_record_buffer(op);
  Group values = exec_record_values(op);
  if (buffer.ptr && values.count != value_shape(buffer).rank)
    return cpp_fail(w, op, "expects an extent for each axis");
  Text list = {.arena = arena};
  for (int i = 0; i < values.count; i++)
    text_printf(&list, "%s, ", cpp_value(w, group_at(values, i)));
  const char *name = cpp_identifier(w, "recorded"), *position = loc_position(arena, op_loc(op));
  if (!position) position = ":0";
  const char *colon = strrchr(position, ':');
  const char *file = quote_c(arena, arena_printf(arena, "%.*s", (int)(colon - position), position));
  text_line(w->out, "const int64_t %s[] = {%s0};", name, text_string(&list));
  text_line(w->out, "pto_record_tensor(%s, {%s, %s}, %s, %s, %d);",
            quote_c(arena, exec_record_label(op)), file, colon + 1,
            buffer.ptr ? arena_printf(arena, "%s.raw()", cpp_operand(w, buffer)) : "nullptr", name,
            values.count);
  return true;
}

static bool is_listed(Op task, const char *list, int64_t operand) {
  int64_t listed[PTO_MAX_TASK_TENSORS];
  int count = op_ints_attr(task, list, listed, COUNT(listed));
  for (int i = 0; i < count && i < (int)COUNT(listed); i++)
    if (listed[i] == operand) return true;
  return false;
}

static void write_arguments(Writer *w, Op task) {
  const char *arguments = ((const Host *)w->data)->arguments;
  Group scalars = op_group(task, SCALARS);
  int64_t order[PTO_MAX_TASK_TENSORS];
  int reordered = op_ints_attr(task, ORDER_ATTR, order, COUNT(order));
  for (int place = 0; place < scalars.first; place++) {
    int64_t i = place < reordered ? order[place] : place;
    if (i < 0 || i >= scalars.first) return (void)cpp_fail(w, task, "has no buffer %" PRId64, i);
    bool updates = i >= op_group(task, WRITES).first || is_listed(task, "ordered", i);
    text_line(w->out, "%s.add_%s(%s);", arguments,
              is_listed(task, "untracked", i) ? "no_dep"
              : updates                       ? "inout"
                                              : "input",
              cpp_value(w, op_operand(task, (int)i)));
  }
  for (int i = 0; i < scalars.count; i++)
    text_line(w->out, "%s.add_scalar(to_u64<%s>(%s));", arguments,
              cpp_type(w, group_at(scalars, i)), cpp_value(w, group_at(scalars, i)));
}

static ptrdiff_t kernel_id(const Host *host, Attr name) {
  return name.ptr ? (const Callee *)map_get(&host->kernels, name.ptr) - host->callees.at : -1;
}

// The next line submits this task.
static void note_submit(Writer *w, Op task) {
  Host *host = w->data;
  int line = host->submits->len ? host->submits->at[host->submits->len - 1].line : 1;
  for (; host->counted < w->out->len; host->counted++) line += w->out->at[host->counted] == '\n';
  VEC_PUSH(w->out->arena, host->submits, (Submit){task, line});
}

// A task's id is an i64, which is -1 for none.
static void write_dependencies(Writer *w, Group after) {
  if (!after.count) return;
  Text ids = {.arena = w->out->arena};
  for (int i = 0; i < after.count; i++)
    text_printf(&ids, "%s%s", i ? ", " : "", cpp_value(w, group_at(after, i)));
  text_line(w->out, "const int64_t pto_given[] = {%s};", text_string(&ids));
  text_line(w->out, "PTO2TaskId pto_after[%d];", after.count);
  text_line(w->out, "uint32_t pto_count = 0;");
  text_line(w->out, "for (int64_t pto_id : pto_given)");
  text_line(w->out, "  if (pto_id != -1) pto_after[pto_count++] = PTO2TaskId{uint64_t(pto_id)};");
  text_line(w->out, "%s.set_dependencies(pto_after, pto_count);",
            ((const Host *)w->data)->arguments);
}

// The call that submits it, if it has blocks.
static const char *submission(Writer *w, Op op) {
  const Host *host = w->data;
  ptrdiff_t kernels[CORE_COUNT];
  for (Core core = 0; core < CORE_COUNT; core++)
    kernels[core] = kernel_id(host, op_attr(op, core_attrs[core]));
  Arena *arena = w->out->arena;
  bool cube = kernels[CORE_CUBE] >= 0;
  if (kernels[CORE_SECOND_VECTOR] < 0 && cube != (kernels[CORE_VECTOR] >= 0))
    return arena_printf(arena, "rt_submit_%s_task(%td, %s)", cube ? "aic" : "aiv",
                        kernels[cube ? CORE_CUBE : CORE_VECTOR], host->arguments);
  return arena_printf(arena, "rt_submit_task(MixedKernels{%td, %td, %td}, %s)", kernels[CORE_CUBE],
                      kernels[CORE_VECTOR], kernels[CORE_SECOND_VECTOR], host->arguments);
}

// Without kernels or without blocks, a task whose id is used still stands for those that it
// follows.
static bool write_submit(Writer *w, Op op) {
  const Host *host = w->data;
  Arena *arena = w->out->arena;
  Group writes = exec_submit_writes(op);
  for (int i = 0; i < writes.count; i++)
    if (is_exec_constant(value_def(buffer_root(group_at(writes, i)))))
      return cpp_fail(w, op, "writes to a constant");
  const char *task = host->arguments, *name = callee_name(op);
  const char *id = value_is_used(op_result(op, 0)) ? cpp_name(w, op_result(op, 0), "id") : NULL;
  const char *count = cpp_operand(w, exec_submit_blocks(op));
  int64_t constant = 1;
  bool known = value_constant(exec_submit_blocks(op), &constant) && constant > 0;
  if (!name && !id) return true;
  if (id) text_line(w->out, "[[maybe_unused]] int64_t %s;", id);
  if (id || known) text_line(w->out, "{"), w->out->depth++;
  else cpp_open(w, "if (%s > 0)", count);
  if (exec_submit_manual(op)) text_line(w->out, "PTO2_SCOPE_GUARD(PTO2ScopeMode::MANUAL);");
  text_line(w->out, "CoreTaskArgs %s; // for %s", task, name ? quote_c(arena, name) : "no kernel");
  write_arguments(w, op);
  write_dependencies(w, exec_submit_after(op));
  const char *call = arena_printf(arena, "rt_submit_dummy_task(%s)", task);
  if (name) {
    bool sure = known || !id;
    text_line(w->out, "%s%s.launch_spec.%s(%s);",
              sure ? "" : arena_printf(arena, "if (%s > 0) ", count), task,
              host->target->set_blocks, count);
    if (exec_submit_together(op))
      text_line(w->out, "%s.launch_spec.set_require_sync_start(true);", task);
    call = sure ? submission(w, op)
                : arena_printf(arena, "(%s > 0 ? %s : %s)", count, submission(w, op), call);
  }
  note_submit(w, op);
  if (id) text_line(w->out, "%s = int64_t(%s.task_id().raw);", id, call);
  else text_line(w->out, "%s;", call);
  cpp_close(w);
  return true;
}

static const char *buffer_variable(Writer *w, Value value) {
  (void)w;
  return type_is_buffer(value_type(value)) ? "ChipTensor" : NULL;
}

static bool write_op(Writer *w, Op op) {
  static const struct {
    const char *name;
    bool (*write)(Writer *w, Op op);
  } table[] = {
      {EXEC_ALLOC, write_alloc},   {EXEC_VIEW, write_view},       {EXEC_RESHAPE, write_reshape},
      {EXEC_SCOPE, write_scope},   {EXEC_REQUIRE, write_require}, {MEMREF_DIM, write_dim},
      {MEMREF_LOAD, write_access}, {MEMREF_STORE, write_access},  {MEMREF_ALLOCA, write_array},
      {EXEC_SUBMIT, write_submit}, {EXEC_THREADS, write_threads}, {EXEC_CONSTANT, write_constant},
      {EXEC_RECORD, write_record},
  };
  for (size_t i = 0; i < COUNT(table); i++)
    if (op_is(op, table[i].name)) return table[i].write(w, op);
  for (int i = 0; i < op_result_count(op); i++)
    if (!cpp_scalar_type(value_type(op_result(op, i))) && !buffer_variable(w, op_result(op, i)))
      return cpp_fail(w, op, "cannot give %s on the host",
                      type_text(value_type(op_result(op, i))).s);
  return is_func_call(op) && cpp_fail(w, op, "is not supported on the host");
}

// What the headers declare, or define as macros.
static bool is_reserved(const char *name) {
  static const char *const starts[] = {"rt_",
                                       "PTO",
                                       "pto_",
                                       "LOG_",
                                       "Chip",
                                       "CoreTask",
                                       "TaskOutput",
                                       "TensorCreate",
                                       "DataType",
                                       "alloc_tensors",
                                       "make_tensor",
                                       "to_u64",
                                       "from_u64",
                                       "get_tensor_data",
                                       "set_tensor_data",
                                       "MixedKernels",
                                       "MAX_",
                                       "INVALID_"};
  for (size_t i = 0; i < COUNT(starts); i++)
    if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
  return false;
}

static void write_parameters(Writer *w, Op entry, const char *arguments) {
  Block body = op_body(entry, 0);
  for (int i = 0, tensors = 0, scalars = 0; i < block_arg_count(body); i++) {
    Value parameter = block_arg(body, i);
    Type type = value_type(parameter);
    if (type_is_buffer(type))
      text_line(w->out, "const ChipTensor &%s = %s.tensor(%d).ref();",
                cpp_name(w, parameter, "tensor"), arguments, tensors++);
    else if (!cpp_scalar_type(type)) cpp_fail(w, entry, "cannot take %s", type_text(type).s);
    else
      cpp_define(w, parameter, "scalar",
                 arena_printf(w->out->arena, "from_u64<%s>(%s.scalar(%d))", cpp_scalar_type(type),
                              arguments, scalars++));
  }
}

static bool has_scalar(Op entry, PtoDType dtype) {
  FOR_NESTED(op, entry)
    for (int i = 0; i < op_result_count(op); i++)
      if (type_is(value_type(op_result(op, i)), dtype)) return true;
  for (int i = 0; i < block_arg_count(op_body(entry, 0)); i++)
    if (type_is(value_type(block_arg(op_body(entry, 0), i)), dtype)) return true;
  return false;
}

// The orchestration's header lacks the 16-bit floats. Local ones cannot clash with the kernels'.
static void write_short_floats(Text *out, Op entry) {
  static const char *const bf16[] = {
      "struct bfloat16_t {",
      "  uint16_t bits;",
      "  bfloat16_t() = default;",
      "  explicit bfloat16_t(float value) {",
      "    uint32_t wide = uint32_t(to_u64(value));",
      "    bits = uint16_t(value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);",
      "  }",
      "  operator float() const { return from_u64<float>(uint32_t(bits) << 16); }",
      "};"};
  static const char *const f16[] = {
      "#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13", "using half = __fp16;",
      "#else", "using half = _Float16;", "#endif"};
  for (size_t i = has_scalar(entry, PTO_BF16) ? 0 : COUNT(bf16); i < COUNT(bf16); i++)
    text_line(out, "%s", bf16[i]);
  for (size_t i = has_scalar(entry, PTO_F16) ? 0 : COUNT(f16); i < COUNT(f16); i++)
    text_line(out, "%s", f16[i]);
}

bool emit_orchestration(Op entry, Text *out, Submits *out_submits) {
  static const WriterHooks hooks = {
      .op = write_op, .type = buffer_variable, .reserved = is_reserved};
  Host host = {target_of(entry), .callees = callees_of(out->arena, entry), .submits = out_submits};
  if (!host.target) return false;
  FOR_EACH(callee, host.callees) map_put(out->arena, &host.kernels, callee->name.ptr, callee);
  Writer writer = {.out = out, .hooks = &hooks, .data = &host}, *w = &writer;
  cpp_begin_function(w);
  const char *arguments = cpp_identifier(w, "arguments");
  host.arguments = cpp_identifier(w, "task");

  text_line(out, "// The tasks of %s, for %s.",
            quote_c(out->arena, op_string_attr(entry, "sym_name")), host.target->name);
  text_line(out, "#include \"pto_orchestration_api.h\"\n");
  const char *exported = "extern \"C\" __attribute__((visibility(\"default\")))";
  text_line(out, "%s PTO2OrchestrationConfig", exported);
  cpp_open(w, "aicpu_orchestration_config(const ChipTaskArgs &)");
  text_line(out, "return PTO2OrchestrationConfig{%d};", block_arg_count(op_body(entry, 0)));
  cpp_close(w);
  text_line(out, "\n%s void", exported);
  cpp_open(w, "aicpu_orchestration_entry(const ChipTaskArgs &%s)", arguments);
  write_short_floats(out, entry);
  write_parameters(w, entry, arguments);
  cpp_block(w, op_body(entry, 0));
  cpp_close(w);
  return !w->failed;
}

bool emit_orchestration_module(Op module, Text *out) {
  Op entry = {0};
  FOR_OPS(op, op_body(module, 0)) {
    if (!op_has_attr(op, ENTRY_ATTR) || !is_host_function(op)) continue;
    if (entry.ptr) return op_error(op, "is a second entry, but an orchestration has one");
    entry = op;
  }
  return entry.ptr ? emit_orchestration(entry, out, &(Submits){0})
                   : loc_error(op_loc(module),
                               "no function is a " ENTRY_ATTR "; run pto-block-to-exec first");
}

void emit_kernel_entry(Op task, const char *kernel, Text *out) {
  Group scalars = op_group(task, SCALARS);
  text_line(out, "\n#include \"intrinsic.h\"\n#include \"tensor.h\"\n");
  text_line(out, "extern \"C\" AICORE void kernel_entry(__gm__ int64_t *args) {");
  text_line(out, "  __gm__ ChipTensor *__gm__ *tensors = "
                 "reinterpret_cast<__gm__ ChipTensor *__gm__ *>(args);");
  text_line(out, "  ::%s(", kernel);
  for (int i = 0; i < scalars.first; i++) {
    Type type = value_type(op_operand(task, i));
    AbiSlots slots = buffer_abi(type);
    FOR_EACH(slot, slots) {
      if (slot->kind == ABI_POINTER)
        text_line(out,
                  "      reinterpret_cast<__gm__ %s *>(tensors[%d]->buffer.addr) + "
                  "tensors[%d]->start_offset,",
                  type_is(shape_of(type).elem, PTO_BOOL) ? "uint8_t"
                                                         : dtype_of(shape_of(type).elem)->cpp,
                  i, i);
      else
        text_line(out, "      tensors[%d]->%s[%d],", i,
                  slot->kind == ABI_SIZE ? "shapes" : "strides", slot->axis);
    }
  }
  for (int i = 0; i < scalars.count; i++)
    text_line(out, "      from_u64<%s>(args[%d]),",
              cpp_scalar_type(value_type(group_at(scalars, i))), scalars.first + i);
  text_line(out, "      get_block_idx(args), get_block_num(args));\n}");
}
