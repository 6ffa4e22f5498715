// Ordering the pipes of a core, and cores among themselves.
#include "pto/rows.h"

static bool verify_flag(const Instr *in) {
  if (instr_attr(in, "src_pipe") == PIPE_ALL || instr_attr(in, "dst_pipe") == PIPE_ALL)
    return op_error(in->op, "joins two single pipes; PIPE_ALL is for barriers");
  return check_range(in, "event", constant_or_dynamic(instr_value(in, "event")), 0, 7);
}

static bool verify_buffer_id(const Instr *in) {
  Value id = instr_value(in, "id");
  return check_range(in, "buf_id", id.ptr ? constant_or_dynamic(id) : instr_attr(in, "buf_id"), 0,
                     31) &&
         check_range(in, "mode", instr_attr(in, "mode"), 0, DYNAMIC);
}

static bool verify_cross_core(const Instr *in) {
  Value event = instr_value(in, "event");
  if ((event.ptr != NULL) == op_has_attr(in->op, "event_id"))
    return op_error(in->op, "needs its event as one number or one value");
  // A cube core may have a second set of flags, for its other vector core.
  return check_range(in, "the event",
                     event.ptr ? constant_or_dynamic(event) : instr_attr(in, "event_id"), 0,
                     instr_chip(in)->joins_cores || instr_chip(in)->is_host ? 31 : 15) &&
         check_range(in, "ffts_mode", instr_attr(in, "ffts_mode"), -1, 2);
}

static bool verify_sync_all(const Instr *in) {
  bool soft = instr_attr(in, "mode");
  Value workspace = instr_value(in, "workspace");
  if (soft != (workspace.ptr != NULL))
    return op_error(in->op, "takes a workspace in soft mode, and only then");
  Shape shape;
  int64_t count = DYNAMIC;
  if (soft &&
      (tensor_view_read(value_type(workspace), &shape) ||
       partition_view_read(value_type(workspace), &shape)) &&
      shape_is_static(shape))
    for (count = 1; shape.rank-- && count < 16;) count *= MIN(shape.dims[shape.rank], 16);
  return check_elem(in, "workspace", in->row->operands[0].kinds == KIND_PTR ? I32 : B32) &&
         check_range(in, "the elements of workspace", count, 16, DYNAMIC);
}

static bool verify_invalidate(const Instr *in) {
  return (instr_value(in, "view").ptr != NULL) != (instr_attr(in, "space") == SPACE_GM) ||
         op_error(in->op, "takes a view, or all of gm");
}

// clang-format off
#define SYNC      .opcode = PTO_OP_pipe_barrier, .flags = ORDERED | NO_PIPE
#define PIPES     {"src_pipe", ENUM_PIPE, REQUIRED}, {"dst_pipe", ENUM_PIPE, REQUIRED}
#define EVENT_ID  {"event_id", ENUM_EVENT, REQUIRED}
#define FLAG(call)                                                                                 \
  SYNC, .attrs = {PIPES, EVENT_ID}, .syntax = "[ #src_pipe , #dst_pipe , #event_id ] attrs",       \
  .cpp = call "(#src_pipe, #dst_pipe, #event_id)", .verify = verify_flag
#define DYNAMIC_FLAG(call)                                                                         \
  {INDEX("event", 0)}, SYNC, .attrs = {PIPES},                                                     \
  .syntax = "[ #src_pipe , #dst_pipe , $event ] attrs",                                            \
  .cpp = call "(#src_pipe, #dst_pipe, event_t($event))", .verify = verify_flag
#define TYPED_EVENT                                                                                \
  SYNC, .attrs = {{"src_op", ENUM_OP_TYPE, REQUIRED}, {"dst_op", ENUM_OP_TYPE, REQUIRED}, EVENT_ID}, \
  .syntax = "[ #src_op , #dst_op , #event_id ] attrs", .cpp = ""
#define BUFFER_TOKEN(call)                                                                         \
  SYNC, .attrs = {{"op_type", ATTR_PIPE_LIKE, REQUIRED}, {"buf_id", ATTR_I32, REQUIRED},             \
                  {"mode", ATTR_I32}},                                                             \
  .syntax = "[ #op_type , #buf_id ] attrs", .cpp = call "(#op_type, #buf_id, #mode)",              \
  .bare_syntax = "#op_type , #buf_id , #mode attrs", .verify = verify_buffer_id
#define DYNAMIC_TOKEN(call)                                                                        \
  {INDEX("id", 0)}, SYNC, .attrs = {{"pipe", ATTR_PIPE_LIKE, REQUIRED}, {"mode", ATTR_I32}},          \
  .syntax = "[ #pipe , $id ] attrs", .cpp = call "(#pipe, $id, #mode)",                         \
  .bare_syntax = "#pipe , $id , #mode attrs", .verify = verify_buffer_id
#define CROSS_CORE(...)                                                                            \
  {INDEX("event", OPTIONAL)}, SYNC,                                                                \
  .attrs = {{"pipe", ENUM_PIPE, REQUIRED}, {"event_id", ATTR_I32, OMISSIBLE}, __VA_ARGS__},        \
  .syntax = "#pipe , <? $event ?> <? #event_id ?> attrs", .verify = verify_cross_core
#define SIGNAL "ffts_cross_core_sync(#pipe, getFFTSMsg(#ffts_mode, $event?, #event_id?))"
#define AWAIT  "wait_flag_dev(#event_id)|wait_flag_dev($event)"
#define ALL_CORES(kinds)                                                                           \
  {{"workspace", kinds, ACCESS_READ | ACCESS_WRITE | OPTIONAL}, {"cores", KIND_I32, OPTIONAL}}, SYNC, \
  .attrs = {{"mode", ENUM_SYNC_ALL_MODE, REQUIRED}, {"core_type", ENUM_SYNC_CORES, REQUIRED}},     \
  .syntax = "( <? $workspace <? , $cores ?> : @workspace <? , @cores ?> ?> ) mode = #mode , "      \
            "core_type = #core_type attrs", .verify = verify_sync_all
#define INVALIDATE(kinds, address)                                                                 \
  {{"view", kinds, ACCESS_READ | OPTIONAL}}, SYNC, .attrs = {{"space", ENUM_SPACE, OMISSIBLE}},    \
  .syntax = "<? all #space ?> <? $view single_cache_line : @view ?> attrs", .verify = verify_invalidate, \
  .cpp = "dcci((__gm__ void *)" address ", cache_line_t::SINGLE_CACHE_LINE)|"                      \
         "dcci((__gm__ void *)0, cache_line_t::ENTIRE_DATA_CACHE)"

const IsaRow sync_rows[] = {
    {"pto.set_flag", "Raises a flag once src_pipe has finished its earlier work", FLAG("set_flag")},
    {"pto.wait_flag", "Holds dst_pipe until the flag is raised, and lowers it", FLAG("wait_flag")},
    {"pto.set_flag_dyn", "`set_flag` with an event chosen at run time", DYNAMIC_FLAG("set_flag")},
    {"pto.wait_flag_dyn", "`wait_flag` likewise", DYNAMIC_FLAG("wait_flag")},
    {"pto.barrier", "Waits for the earlier work of one pipe, or of all", SYNC,
     .attrs = {{"pipe", ENUM_PIPE, REQUIRED}}, .syntax = "#pipe attrs", .cpp = "pipe_barrier(#pipe)"},
    {"pto.record_event", "`set_flag` between the pipes of two types of op", TYPED_EVENT},
    {"pto.wait_event", "`wait_flag` likewise", TYPED_EVENT},
    {"pto.barrier_sync", "`barrier` on the pipe of a type of op", SYNC,
     .attrs = {{"op_type", ENUM_OP_TYPE, REQUIRED}}, .syntax = "[ #op_type ] attrs", .cpp = ""},
    {"pto.tsync", "Waits for the work on the given tiles",
     {{"events", KIND_TILE | KIND_WINDOW, ACCESS_READ | VARIADIC}}, SYNC,
     .cpp = "pipe_barrier(PIPE_ALL)"},
    {"pto.get_buf", "Takes a buffer's token for a pipe", BUFFER_TOKEN("get_buf")},
    {"pto.rls_buf", "Gives the token back", BUFFER_TOKEN("rls_buf")},
    {"pto.get_buf_dyn", "`get_buf` of a token chosen at run time", DYNAMIC_TOKEN("get_buf")},
    {"pto.rls_buf_dyn", "`rls_buf` likewise", DYNAMIC_TOKEN("rls_buf")},

    {"pto.sync.set", "Raises a flag on another core", CROSS_CORE({"ffts_mode", ATTR_I32, DEFAULTED, 2}),
     .cpp = SIGNAL, .cpp_joined = "set_intra_block(#pipe, $event?, #event_id?)|" SIGNAL},
    {"pto.sync.wait", "Waits for a flag from another core", CROSS_CORE({"ffts_mode", ATTR_I32, DEFAULTED, 2}),
     .cpp = AWAIT,
     .cpp_joined = "wait_intra_block(#pipe, $event?, #event_id?)"},
    {"pto.sync.wait_peers", "An older name for `wait_cross_block`", CROSS_CORE(), .cpp = AWAIT,
     .cpp_joined = "wait_flag_dev(#pipe, $event?, #event_id?)"},
    {"pto.set_cross_block", "Raises a flag on the cores of this kind: all of them, or with ffts_mode 1 the block's",
     CROSS_CORE({"ffts_mode", ATTR_I32}), .cpp = SIGNAL},
    {"pto.wait_cross_block", "Waits for such a flag", CROSS_CORE(), .cpp = AWAIT,
     .cpp_joined = "wait_flag_dev(#pipe, $event?, #event_id?)"},
    {"pto.set_intra_block", "`sync.set`, which on a5 reaches only the vector core that the event names",
     CROSS_CORE(), .cpp = ""},
    {"pto.wait_intra_block", "Another name for `sync.wait`", CROSS_CORE(), .cpp = ""},
    {"pto.set_ffts", "Names the memory that carries flags between cores", {{"ffts", KIND_PTR}}, SYNC,
     .syntax = "$ffts attrs : @ffts", .cpp = "set_ffts_base_addr(uint64_t($ffts))"},
    {"pto.syncall", "A barrier across cores", ALL_CORES(KIND_WINDOW | KIND_TENSOR),
     .cpp = "SYNCALL<#core_type>()|SYNCALL<#mode, #core_type>($workspace, $cores?)"},
    {"pto.syncall", "The same, counting in the 16 elements at a pointer", ALL_CORES(KIND_PTR),
     .cpp = "GlobalTensor<int32_t, pto::Shape<1, 1, 1, 1, 16>, pto::Stride<16, 16, 16, 16, 1>> "
            "sync_counts($workspace);\nSYNCALL<#mode, #core_type>(sync_counts, $cores?)"},
    {"pto.fence.barrier_all", "Makes earlier writes visible to others before later ones", SYNC,
     .attrs = {{"scope", ENUM_FENCE, REQUIRED}}, .syntax = "#scope attrs",
     .cpp = "pipe_barrier(PIPE_ALL);\ndsb(#scope)"},
    {"pto.cmo.cacheinvalid", "Drops a line of the scalar cache, or all of them",
     INVALIDATE(KIND_WINDOW | KIND_TENSOR, "$view.data()")},
    {"pto.cmo.cacheinvalid", "Drops the line at a pointer", INVALIDATE(KIND_PTR, "$view")},
    {0},
};
// clang-format on
