// Makes a bare kernel into a program of one task.
#include "driver/bare.h"
#include "emit/tile.h"
#include "ir/names.h"
#include "migrate/migrate.h"
#include "pto/isa.h"
#include "pto/names.h"
#include "pto/types.h"
#include <string.h>

static bool find_dtype(Type type, PtoDType *out) {
  const PtoFormat *format = mlirTypeIsAIndex(type) ? dtype_of(type) : format_of(type);
  if (format) *out = format->id;
  return format;
}

// Whether a pointer or a view may lead to a write.
static bool may_write(Value memory) {
  FOR_USES(use, memory) {
    Op user = use_owner(use);
    GlobalView view;
    bool derives = is_pto_addptr(user) || is_pto_castptr(user) || isa_global_view(user, &view);
    if (derives ? may_write(op_result(user, 0))
                : !is_pto_tload(user) && !is_pto_load_scalar(user) && !is_pto_tprint(user))
      return true;
  }
  return false;
}

// The number of blocks is then a last parameter of the program, which the kernel does not see.
static bool takes_blocks(Op entry) { return op_has_attr(entry, "pto.blocks_parameter"); }

static bool describe_parameters(Program *program, Op entry, Launch launch) {
  Block body = op_body(entry, 0);
  bool alone = !launch.cube.ptr || !launch.vector.ptr || SAME(launch.cube, launch.vector);
  int pointers = 0, count = block_arg_count(body);
  for (int i = 0; i < count; i++) {
    Value argument = block_arg(body, i);
    Type type = value_type(argument);
    bool is_pointer = ptr_read(type, &type);
    PtoParameter parameter = {.name = value_name(argument)
                                          ? value_name(argument)
                                          : arena_printf(program->arena, "arg%d", i),
                              .rank = is_pointer ? PTO_ANY_RANK : PTO_SCALAR_RANK,
                              .written = is_pointer && (!alone || may_write(argument))};
    if (!find_dtype(type, &parameter.dtype))
      return op_error(entry, "cannot be run: '%s' is a %s, but must be a pointer or a number",
                      parameter.name, type_text(value_type(argument)).s);
    pointers += is_pointer;
    VEC_PUSH(program->arena, &program->parameters, parameter);
  }
  return (pointers <= PTO_MAX_TASK_TENSORS && count - pointers <= PTO_MAX_TASK_SCALARS) ||
         op_error(entry, "has %d pointers and %d scalars, but a task takes at most %d and %d",
                  pointers, count - pointers, PTO_MAX_TASK_TENSORS, PTO_MAX_TASK_SCALARS);
}

static int count_pointers(const Program *program) {
  int count = 0;
  FOR_EACH(parameter, program->parameters) count += parameter->rank != PTO_SCALAR_RANK;
  return count;
}

// A task's `args` hold its tensors, then its scalars.
static void write_kernel_entry(const Program *program, const char *function, Text *out) {
  text_line(out, "\n#include \"tensor.h\"\n");
  text_line(out, "extern \"C\" AICORE void kernel_entry(__gm__ int64_t *args) {");
  text_printf(out, "  ::%s(", function);
  int tensor = 0, scalar = count_pointers(program);
  FOR_EACH(parameter, program->parameters) {
    text_printf(out, "%s\n      ", parameter == program->parameters.at ? "" : ",");
    if (parameter->rank == PTO_SCALAR_RANK)
      text_printf(out, "from_u64<%s>(args[%d])", pto_formats[parameter->dtype].cpp, scalar++);
    else
      text_printf(out,
                  "reinterpret_cast<__gm__ %s *>(reinterpret_cast<__gm__ ChipTensor "
                  "*>(args[%d])->buffer.addr)",
                  pto_formats[parameter->dtype].cpp, tensor++);
  }
  text_line(out, ");\n}");
}

static const char *exported_text(Arena *arena, Op module) {
  Op copy = mlirOperationClone(module);
  follow_ptoas_conventions(copy);
  const char *text = ir_text(arena, copy);
  mlirOperationDestroy(copy);
  return text;
}

static bool describe_half(Program *program, Op func, bool cube, bool shared) {
  if (!func.ptr) return true;
  Arena *arena = program->arena;
  Text cpp = {.arena = arena};
  Kernel kernel = {.cube = cube,
                   .location = loc_position(arena, op_loc(func)),
                   .pto = exported_text(arena, op_parent(func))};
  if (!emit_tile_kernel(func, &cpp, &kernel.name)) return false;
  write_kernel_entry(program, kernel.name, &cpp);
  kernel.cpp = text_string(&cpp);
  if (shared) kernel.name = arena_printf(arena, "%s_%s", kernel.name, cube ? "cube" : "vector");
  VEC_PUSH(arena, &program->kernels, kernel);
  return true;
}

// With 0 blocks, the last argument gives their number.
static const char *orchestration(const Program *program, Launch launch, int blocks) {
  Text text = {.arena = program->arena}, *out = &text;
  const char *exported = "extern \"C\" __attribute__((visibility(\"default\")))";
  int pointers = count_pointers(program), scalars = (int)program->parameters.len - pointers;
  text_line(out, "// One task, which runs %s.", quote_c(program->arena, program->name));
  text_line(out, "#include \"pto_orchestration_api.h\"\n");
  text_line(out, "%s PTO2OrchestrationConfig\naicpu_orchestration_config(const ChipTaskArgs &) {",
            exported);
  text_line(out, "  return PTO2OrchestrationConfig{%d};\n}\n", pointers + scalars + !blocks);
  text_line(out, "%s void\naicpu_orchestration_entry(const ChipTaskArgs &arguments) {", exported);
  text_line(out, "  CoreTaskArgs task;");
  int tensor = 0;
  FOR_EACH(parameter, program->parameters)
    if (parameter->rank != PTO_SCALAR_RANK)
      text_line(out, "  task.add_%s(arguments.tensor(%d).ref());",
                parameter->written ? "inout" : "input", tensor++);
  for (int i = 0; i < scalars; i++) text_line(out, "  task.add_scalar(arguments.scalar(%d));", i);
  text_line(out,
            blocks ? "  task.launch_spec.%s(%d);" : "  task.launch_spec.%s(arguments.scalar(%d));",
            program->target->set_blocks, blocks ? blocks : scalars);
  const char *none = "INVALID_KERNEL_ID", *vector = launch.cube.ptr ? "1" : "0";
  text_line(out, "  rt_submit_task(MixedKernels{%s, %s, %s}, task);\n}",
            launch.cube.ptr ? "0" : none, launch.vector_cores > 0 ? vector : none,
            launch.vector_cores > 1 ? vector : none);
  return text_string(out);
}

static bool has_hand_placed_flags(Op module) {
  static const char *const beginnings[] = {"pto.set_flag", "pto.record_event", "pto.get_buf",
                                           "pto.sync",     "pto.set_intra",    "pto.set_cross"};
  FOR_NESTED(op, module)
    for (size_t i = 0; i < COUNT(beginnings); i++)
      if (strncmp(op_name(op), beginnings[i], strlen(beginnings[i])) == 0) return true;
  return false;
}

bool compile_bare_kernel(Program *program, Op entry, const char *directory,
                         PtoCompileOptions options) {
  if (options.stop_after || options.disabled || options.verify.arguments)
    return loc_error(program->loc, "stopping early, disabling passes and verifying "
                                   "apply to a whole program; this is a bare kernel");
  if (options.blocks && takes_blocks(entry))
    return op_error(entry, "takes its number of blocks as its last argument");
  program->is_generated = options.assembler && options.assembler->insert_sync &&
                          !has_hand_placed_flags(op_parent(entry));
  Launch launch;
  if (!plan_launch(program, entry, &launch) ||
      !pto_as_lower(op_parent(entry), options.assembler ? options.assembler : &(PtoAsOptions){0}) ||
      !describe_parameters(program, entry, launch))
    return false;
  bool shared = SAME(launch.cube, launch.vector);
  program->apart = launch.cube.ptr && launch.vector.ptr;
  program->orchestration =
      orchestration(program, launch, takes_blocks(entry) ? 0 : MAX(options.blocks, 1));
  if (!describe_half(program, launch.cube, true, shared) ||
      !describe_half(program, launch.vector, false, shared))
    return false;
  if (takes_blocks(entry))
    VEC_PUSH(program->arena, &program->parameters,
             (PtoParameter){.name = "blocks", .dtype = PTO_I16, .rank = PTO_SCALAR_RANK});
  return save_program(program, directory) && build_program(program, directory);
}
