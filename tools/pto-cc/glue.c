#include "glue.h"
#include "ptoc/files.h"
#include <ctype.h>
#include <string.h>

// Whether the text starts like the pattern, which has a # for each of two digits.
static bool read_digits(const char *text, const char *pattern, int *first, int *second) {
  for (int *digit = first; *pattern; pattern++, text++) {
    if (*pattern == '#' ? !isdigit((unsigned char)*text) : *text != *pattern) return false;
    if (*pattern == '#') *digit = *text - '0', digit = second;
  }
  return true;
}

// The cores of each block, if the source states them. cce/prelude.hpp turns __mix__ and its kin
// into a section. pto-isa's PTO_SYNCALL_*_KERNEL_META makes a variable that ends with the two
// numbers.
static bool find_stated_cores(const Module *module, const Function *body, int *cubes,
                              int *vectors) {
  const char *mark = strstr(body->head, ".text.pto_mix_");
  if (mark) return read_digits(mark, ".text.pto_mix_#_#", cubes, vectors);
  const char *section = arena_printf(module->arena, "section \".ascend.meta.%s", body->name);
  for (mark = module->text; (mark = strstr(mark, section)); mark++) {
    const char *rest = mark + strlen(section);
    if (*rest != '"' && strncmp(rest, "_mix_ai", strlen("_mix_ai")) != 0) continue;
    while (*mark != '\n' && !read_digits(mark, "i16 #, i16 #", cubes, vectors)) mark--;
    return *mark != '\n';
  }
  return false;
}

// A block has a cube core and two vector cores, less those that would do nothing. Without a cube,
// two vector cores that cannot tell themselves apart would only do the same work twice.
static void choose_cores(const Source *source, Kernel *kernel) {
  const Function **bodies = kernel->bodies;
  kernel->vector_cores = 1;
  if (!source->modules[CUBE].text || !source->modules[VECTOR].text) return;
  Conduct conduct[DEVICE_SIDES] = {0};
  for (Side side = CUBE; side < HOST; side++) {
    if (!bodies[side]) continue;
    int cubes;
    if (find_stated_cores(&source->modules[side], bodies[side], &cubes, &kernel->vector_cores)) {
      if (!cubes) bodies[CUBE] = NULL;
      if (!kernel->vector_cores) bodies[VECTOR] = NULL;
      return;
    }
    conduct[side] = function_conduct(&source->modules[side], bodies[side]);
  }
  if (!conduct[CUBE].acts && bodies[VECTOR]) bodies[CUBE] = NULL;
  else if (!conduct[VECTOR].acts) bodies[VECTOR] = NULL;
  kernel->vector_cores += bodies[CUBE] || conduct[VECTOR].asks_index;
  kernel->scales = conduct[VECTOR].asks_number;
}

bool find_kernels(Source *source) {
  const Module *host = &source->modules[HOST];
  FOR_EACH(stub, host->functions) {
    Kernel kernel = {function_operand(host, stub, "@hipLaunchByPtr("), .stub = stub};
    if (!kernel.name) continue;
    for (Side side = CUBE; side < HOST; side++)
      if ((kernel.bodies[side] = module_function(&source->modules[side], kernel.name)))
        kernel.origin = function_origin(&source->modules[side], kernel.bodies[side]);
    if (!kernel.origin.name)
      return complain("the kernel '%s' is compiled for the host, but for no core", kernel.name);
    choose_cores(source, &kernel);
    if (kernel.vector_cores > 2 || (!kernel.bodies[CUBE] && !kernel.bodies[VECTOR]))
      return complain("%s:%d: a block of '%s' must have at most one cube and two vector cores, "
                      "and code for one of them",
                      kernel.origin.file, kernel.origin.line, kernel.origin.name);
    VEC_PUSH(host->arena, &source->kernels, kernel);
  }
  return true;
}

bool has_kernels_for(const Source *source, Side side) {
  FOR_EACH(kernel, source->kernels)
    if (kernel->bodies[side]) return true;
  return false;
}

// The type of the packed arguments.
static const char *pack_of(Arena *arena, Parameters parameters) {
  Text type = {.arena = arena};
  FOR_EACH(p, parameters)
    text_printf(&type, "%s %s", p == parameters.at ? "" : ",", p->pointee ? p->pointee : p->type);
  return arena_printf(arena, "{%s }", text_string(&type));
}

static void write_place(Text *out, const char *pack, size_t index) {
  text_printf(out, "  %%at%zu = getelementptr %s, ptr %%pack, i32 0, i32 %zu\n", index, pack,
              index);
}

// In its namespaces, or a built-in.
static bool is_the_isas(const Function *function) {
  static const char issue[] = "@_ZN4ptoc5issue";
  for (const char *const *name = (const char *[]){"_ZN3pto", "_ZNK3pto", "_ZN4ptoc", NULL}; *name;
       name++)
    if (strncmp(function->name, *name, strlen(*name)) == 0) return true;
  return memmem(function->begin, (size_t)(function->end - function->begin), issue, strlen(issue));
}

// Gives the line's replacement if it is the chip's assembly for reading a register, or else NULL.
// Nothing can be done with the program counter but to preload from it.
static const char *register_read(const char *line, const char *end) {
  static const char *const reads[][2] = {{"\"MOV $0, SYS_CNT", "call i64 @pto_system_ticks()"},
                                         {"\"MOV $0, PC", "add i64 0, 0"}};
  if (!memmem(line, (size_t)(end - line), "= call i64 asm ", strlen("= call i64 asm ")))
    return NULL;
  for (size_t i = 0; i < sizeof reads / sizeof *reads; i++)
    if (memmem(line, (size_t)(end - line), reads[i][0], strlen(reads[i][0]))) return reads[i][1];
  return NULL;
}

// For a core, clang also marks as constant what a constructor has yet to fill. Gives what is
// unwritten.
static const char *write_variables(const char *text, Text *out) {
  static const char marker[] = " externally_initialized constant ";
  for (const char *at; (at = strstr(text, marker)); text = at + strlen(marker)) {
    text_append(out, text, (size_t)(at - text));
    text_printf(out, " global ");
  }
  return text;
}

// The cost model takes a kernel's branches for the measure of its scalar work. Those of the ISA's
// headers are in the instructions' own costs.
static void write_for_the_host(const Module *module, Text *out) {
  const char *copied = write_variables(module->text, out);
  FOR_EACH(function, module->functions) {
    if (is_the_isas(function)) continue;
    for (const char *at = function->begin; at < function->end; at = strchr(at, '\n') + 1) {
      const char *end = strchr(at, '\n'), *read = register_read(at, end);
      if (read) {
        const char *place = memmem(at, (size_t)(end - at), ", !dbg ", strlen(", !dbg "));
        text_append(out, copied, (size_t)(strchr(at, '=') - copied));
        text_printf(out, "= %s%.*s", read, place ? (int)strcspn(place + 1, ",\n") + 1 : 0,
                    place ? place : "");
        copied = end;
      } else if (strncmp(at, "  br i1 ", strlen("  br i1 ")) == 0) {
        text_append(out, copied, (size_t)(at - copied));
        text_printf(out, "  call void @pto_model_branch()\n");
        copied = at;
      }
    }
  }
  text_append(out, copied, strlen(copied));
  text_printf(out, "declare void @pto_model_branch()\n");
  if (!strstr(module->text, "@pto_system_ticks("))
    text_printf(out, "declare i64 @pto_system_ticks()\n");
}

void write_device_module(const Source *source, Side side, Text *out) {
  const Module *module = &source->modules[side];
  write_for_the_host(module, out);
  FOR_EACH(kernel, source->kernels) {
    if (!kernel->bodies[side]) continue;
    Parameters parameters = function_parameters(module, kernel->bodies[side]);
    const char *pack = pack_of(out->arena, parameters);
    Text call = {.arena = out->arena};
    text_printf(out, "define void @pto_entry_%td(ptr %%pack) {\n", kernel - source->kernels.at);
    for (size_t i = 0; i < parameters.len; i++) {
      const Parameter *p = &parameters.at[i];
      write_place(out, pack, i);
      if (!p->pointee) text_printf(out, "  %%value%zu = load %s, ptr %%at%zu\n", i, p->type, i);
      text_printf(&call, "%s%s %%%s%zu", i ? ", " : "", p->text, p->pointee ? "at" : "value", i);
    }
    text_printf(out, "  call void @%s(%s)\n  ret void\n}\n", kernel->name, text_string(&call));
  }
}

// The padding is cleared, since the runtime looks for pointers in all the bytes.
static void write_stub(const Source *source, const Kernel *kernel, Text *out) {
  Parameters parameters = function_parameters(&source->modules[HOST], kernel->stub);
  const char *pack = pack_of(out->arena, parameters);
  text_printf(out,
              "start:\n  %%end = getelementptr %s, ptr null, i32 1\n"
              "  %%size = ptrtoint ptr %%end to i64\n  %%pack = alloca %s, align 64\n"
              "  call void @llvm.memset.p0.i64(ptr %%pack, i8 0, i64 %%size, i1 0)\n",
              pack, pack);
  for (size_t i = 0; i < parameters.len; i++) {
    const Parameter *p = &parameters.at[i];
    write_place(out, pack, i);
    if (p->pointee)
      text_printf(out,
                  "  %%end%zu = getelementptr %s, ptr null, i32 1\n"
                  "  %%size%zu = ptrtoint ptr %%end%zu to i64\n"
                  "  call void @llvm.memcpy.p0.p0.i64(ptr %%at%zu, ptr %s, i64 %%size%zu, i1 0)\n",
                  i, p->pointee, i, i, i, p->name, i);
    else text_printf(out, "  store %s %s, ptr %%at%zu\n", p->type, p->name, i);
  }
  text_printf(out, "  call void @pto_launch(ptr @pto.kernel%td, ptr %%pack, i64 %%size)\n",
              kernel - source->kernels.at);
}

// Each escape of IR's is three characters, or two for a backslash.
static void write_string(Text *out, const char *name, const char *escaped) {
  size_t length = 1;
  for (const char *at = escaped; *at; length++) at += *at != '\\' ? 1 : at[1] == '\\' ? 2 : 3;
  text_printf(out, "%s = private constant [%zu x i8] c\"%s\\00\"\n", name, length, escaped);
}

static void write_image(Text *out, Side side, const Text *image) {
  static const char digits[] = "0123456789ABCDEF";
  text_printf(out, "@pto.bytes%d = private constant [%zu x i8] c\"", side, image->len);
  for (const unsigned char *at = (void *)image->at; (char *)at < image->at + image->len; at++)
    text_append(out, (char[]){'\\', digits[*at >> 4], digits[*at & 15]}, 3);
  text_printf(out, "\"\n@pto.image%d = private global { ptr, i64, ptr } ", side);
  text_printf(out, "{ ptr @pto.bytes%d, i64 %zu, ptr null }\n", side, image->len);
}

// A PtoDeviceKernel.
static void write_description(Text *out, const Kernel *kernel, size_t index, PtoChip chip) {
  const char *own = arena_printf(out->arena, "@pto.kernel%zu", index);
  const char *strings[] = {pto_runtime_abi(), kernel->origin.name, kernel->origin.file,
                           arena_printf(out->arena, "pto_entry_%zu", index)};
  for (size_t i = 0; i < COUNT(strings); i++)
    write_string(out, arena_printf(out->arena, "%s.%zu", own, i), strings[i]);
  text_printf(out, "%s = private constant { [6 x ptr], [4 x i32] } { [6 x ptr] [", own);
  for (size_t i = 0; i < COUNT(strings); i++) text_printf(out, "ptr %s.%zu, ", own, i);
  text_printf(out, "ptr %s, ptr %s], [4 x i32] [i32 %d, i32 %d, i32 %d, i32 %d] }\n",
              kernel->bodies[CUBE] ? "@pto.image0" : "null",
              kernel->bodies[VECTOR] ? "@pto.image1" : "null", kernel->origin.line, chip,
              kernel->vector_cores, kernel->scales);
}

static const char *c_type_of(const Parameter *parameter) {
  static const char *const types[][2] = {
      {"ptr", "void *"},   {"i1", "bool"},      {"i8", "uint8_t"},  {"i16", "uint16_t"},
      {"i32", "uint32_t"}, {"i64", "uint64_t"}, {"float", "float"}, {"double", "double"}};
  for (size_t i = 0; i < COUNT(types) && !parameter->pointee; i++)
    if (strcmp(parameter->type, types[i][0]) == 0)
      return types[i][1] + (strstr(parameter->text, "signext") != NULL);
  return NULL;
}

static bool has_c_name(const Kernel *kernel) {
  return strcmp(kernel->name, kernel->origin.name) == 0;
}

bool write_launch_header(const Source *source, const Kernel *kernel, Text *out) {
  text_printf(out,
              "// Written by pto-cc.\n#pragma once\n#include \"acl/acl.h\"\n\n"
              "extern \"C\" uint32_t aclrtlaunch_%s(uint32_t blocks, aclrtStream stream",
              kernel->name);
  Parameters parameters = function_parameters(&source->modules[HOST], kernel->stub);
  FOR_EACH(parameter, parameters) {
    if (!c_type_of(parameter)) return false;
    text_printf(out, ", %s", c_type_of(parameter));
  }
  text_printf(out, ");\n");
  return has_c_name(kernel);
}

// For host code that has no <<<>>>.
static void write_launcher(const Source *source, const Kernel *kernel, Text *out) {
  Parameters parameters = function_parameters(&source->modules[HOST], kernel->stub);
  Text list = {.arena = out->arena};
  for (size_t i = 0; i < parameters.len; i++)
    text_printf(&list, ", %s %%value%zu", parameters.at[i].text, i);
  text_printf(out,
              "define weak i32 @aclrtlaunch_%s(i32 %%blocks, ptr %%stream%s) {\n"
              "  %%result = call i32 @pto_launch_configure(i32 %%blocks)\n"
              "  call void @%s(%s)\n  ret i32 %%result\n}\n",
              kernel->name, text_string(&list), kernel->stub->name,
              text_string(&list) + (list.len ? 2 : 0));
}

// The functions by which clang would register the kernels with a GPU's runtime are emptied.
void write_host_module(const Source *source, PtoChip chip, Text *out) {
  const Module *host = &source->modules[HOST];
  const Kernel *kernel = source->kernels.at, *end = kernel + source->kernels.len;
  const char *copied = host->text;
  FOR_EACH(function, host->functions) {
    bool is_stub = kernel != end && kernel->stub == function;
    if (!is_stub && strncmp(function->name, "__hip_", strlen("__hip_")) != 0) continue;
    text_append(out, copied, (size_t)(function->begin - copied));
    if (is_stub) write_stub(source, kernel++, out);
    text_printf(out, "  ret void\n");
    copied = function->end;
  }
  text_append(out, copied, strlen(copied));
  text_printf(out, "declare void @pto_launch(ptr, ptr, i64)\n");
  if (!strstr(host->text, "@pto_launch_configure("))
    text_printf(out, "declare i32 @pto_launch_configure(i32)\n");
  for (Side side = CUBE; side < HOST; side++)
    if (source->images[side].len) write_image(out, side, &source->images[side]);
  for (size_t i = 0; i < source->kernels.len; i++) {
    write_description(out, &source->kernels.at[i], i, chip);
    if (has_c_name(&source->kernels.at[i])) write_launcher(source, &source->kernels.at[i], out);
  }
}
