// Copies and signals between devices.
#include "pto/rows.h"

// The number of elements of a view that is one static run of them, or else -1.
static int64_t flat_size(Type type) {
  Shape shape;
  if (!partition_view_read(type, &shape) && !tensor_view_read(type, &shape)) shape = shape_of(type);
  for (int d = 0; d < shape.rank - 1; d++)
    if (shape.dims[d] != 1) return -1;
  return shape.rank && shape_is_static(shape) ? shape.dims[shape.rank - 1] : -1;
}

static bool verify_async_copy(const Instr *in) {
  int64_t sizes[2];
  for (int i = 0; i < 2; i++) {
    Type type = value_type(op_operand(in->op, i));
    if ((sizes[i] = flat_size(type)) < 0)
      return op_error(in->op, "%s must be one row of a static length, not %s", i ? "src" : "dst",
                      type_text(type).s);
  }
  return check_equal(in, "the length of dst", sizes[0], sizes[1]);
}

static Shape shape_of_view(Value view) {
  Shape shape;
  Type type = value_type(view);
  return partition_view_read(type, &shape) || tensor_view_read(type, &shape) ? shape
                                                                             : shape_of(type);
}

// A copy goes by the sizes of src.
static bool verify_copy(const Instr *in) {
  Shape dst = shape_of_view(instr_value(in, "dst")), src = shape_of_view(instr_value(in, "src"));
  for (int d = 0; d < dst.rank; d++)
    if (!check_range(in, "a size of dst", dst.dims[d], 1, DYNAMIC) ||
        (dst.rank == src.rank && !check_equal(in, "a size of dst", dst.dims[d], src.dims[d])))
      return false;
  return true;
}

static bool verify_prefetch(const Instr *in) {
  Shape shape = shape_of_view(instr_value(in, "src"));
  for (int d = 0; d < shape.rank - 1; d++)
    if (shape.dims[d] > 1)
      return op_error(in->op, "src must be one row, not %s", shape_text(shape).s);
  return true;
}

static bool verify_group(const Instr *in) {
  Group group = instr_group(in, "group");
  if (!group.count) return op_error(in->op, "needs a group of at least one tensor");
  for (int i = 1; i < group.count; i++) {
    Type type = value_type(group_at(group, i)), wanted = value_type(group_at(group, 0));
    if (!SAME(type, wanted))
      return op_error(in->op, "member %d of the group must be %s like the first, not %s", i,
                      type_text(wanted).s, type_text(type).s);
  }
  return check_range(in, "root", instr_attr(in, "root"), 0, group.count - 1);
}

static bool verify_signal(const Instr *in) { return check_elem(in, "signal", B32); }

// clang-format off
#define SESSION {"session", KIND_SESSION}
#define COPY    GLOBAL("dst", ACCESS_WRITE | ELEM), GLOBAL("src", ACCESS_READ | ELEM)
#define ASYNC_COPY(call)                                                                           \
  {COPY, SESSION}, PTO_OP_##call,       .flags = ORDERED, .result = KIND_EVENT,                    \
  .syntax = "( $dst , $src , $session : @dst , @src , @session ) attrs -> @result",                \
  .cpp = "comm::" #call "($dst, $src, $session)", .verify = verify_async_copy
#define BUILD_SESSION                                                                              \
  {{"scratch", KIND_TILE, ACCESS_READ | ACCESS_WRITE, VEC}, {"workspace", KIND_PTR}},              \
  PTO_OP_store_scalar, .flags = ORDERED, .result = KIND_SESSION,                                           \
  .attrs = {{"sync_id", ATTR_I32}, {"block_bytes", ATTR_I64, DEFAULTED, 32768},                    \
            {"comm_block_offset", ATTR_I64}, {"queue_num", ATTR_I32, DEFAULTED, 1},                \
            {"channel_group_idx", ATTR_I64, DEFAULTED, UINT32_MAX}},                               \
  .syntax = "( $scratch , $workspace : @scratch , @workspace ) attrs -> @result",                  \
  .cpp = "comm::BuildAsyncSession($scratch, (__gm__ uint8_t *)$workspace, $result, #sync_id, "     \
         "{#block_bytes, #comm_block_offset, #queue_num}, #channel_group_idx)"
#define ASYNC_POLL(method)                                                                         \
  {{"event", KIND_EVENT}, SESSION}, PTO_OP_wait_copies, .flags = ORDERED, .result = KIND_I1,        \
  .syntax = "( $event , $session : @event , @session ) attrs -> @result",                          \
  .cpp = "$event." method "($session)"
// These run on several pipes, so they get a barrier on either side. So does a notification, which
// must not overtake the loads and stores that it announces.
#define STAGE(name, flags) {name, KIND_TILE, ACCESS_SCRATCH | ELEM | (flags), VEC}
#define STAGES             STAGE("ping", 0), STAGE("pong", OPTIONAL)
#define STAGED_COPY(opcode)                                                                        \
  {COPY, STAGES}, opcode, .flags = ORDERED | FENCED, .verify = verify_copy,                        \
  .syntax = "( $dst , $src , buf ( $ping <? , $pong ?> ) : @all ) attrs"
#define MEMBERS(access) GLOBAL("group", (access) | ELEM | VARIADIC)
#define ROOT            {"root", ATTR_I32, REQUIRED}
#define COLLECTIVE(opcode, own, call)                                                              \
  opcode, .flags = ORDERED | FENCED,     .verify = verify_group,                                   \
  .syntax = "( " own " , recv ( $ping <? , $pong ?> ) , group ( $group ) : @all ) attrs",          \
  .cpp = "@group comm_members[] = {$group};\n"                                                     \
         "comm::ParallelGroup<@group> comm_group(comm_members, "                                   \
         "sizeof comm_members / sizeof *comm_members, #root);\n" call
#define SIGNAL(access, opcode, fenced)                                                                     \
  {GLOBAL("signal", (access) | ELEM), {"value", KIND_INTEGER}}, opcode, ORDERED | (fenced)
#define SIGNAL_SYNTAX "( $signal , $value : @all ) attrs"

const IsaRow comm_rows[] = {
    {"pto.comm.tput", "Copies to another device, through one tile or two in turn", STAGED_COPY(PTO_OP_TPUT),
     .attrs = {{"atomicType", ENUM_ATOMIC}},
     .cpp = "comm::TPUT<#atomicType>($dst, $src, $ping, $pong?)"},
    {"pto.comm.tget", "Copies from another device likewise", STAGED_COPY(PTO_OP_TGET),
     .cpp = "comm::TGET($dst, $src, $ping, $pong?)"},
    {"pto.comm.tnotify", "Sets a signal, or adds to it", SIGNAL(ACCESS_READ | ACCESS_WRITE, PTO_OP_TNOTIFY, FENCED),
     .attrs = {{"notifyOp", ENUM_NOTIFY, REQUIRED}}, .syntax = SIGNAL_SYNTAX,
     .cpp = "comm::TNOTIFY($signal, $value, #notifyOp)", .verify = verify_signal},
    {"pto.comm.twait", "Waits until a signal compares with value", SIGNAL(ACCESS_READ, PTO_OP_TWAIT, 0),
     .attrs = {{"cmp", ENUM_WAIT_CMP, REQUIRED}}, .syntax = SIGNAL_SYNTAX,
     .cpp = "comm::TWAIT($signal, $value, #cmp)", .verify = verify_signal},
    {"pto.comm.ttest", "Whether a signal compares with value", SIGNAL(ACCESS_READ, PTO_OP_TTEST, 0), KIND_I1,
     .attrs = {{"cmp", ENUM_WAIT_CMP, REQUIRED}}, .syntax = SIGNAL_SYNTAX " -> @result",
     .cpp = "comm::TTEST($signal, $value, #cmp)", .verify = verify_signal},

    {"pto.comm.tgather", "The root copies the group's tensors to dst, one below another",
     {GLOBAL("dst", ACCESS_WRITE | ELEM), STAGES, MEMBERS(ACCESS_READ)},
     COLLECTIVE(PTO_OP_TGATHER_GROUP, "$dst", "comm::TGATHER(comm_group, $dst, $ping, $pong?)"), .attrs = {ROOT}},
    {"pto.comm.tscatter", "The root deals the rows of src to the group's tensors",
     {GLOBAL("src", ACCESS_READ | ELEM), STAGES, MEMBERS(ACCESS_WRITE)},
     COLLECTIVE(PTO_OP_TSCATTER_GROUP, "$src", "comm::TSCATTER(comm_group, $src, $ping, $pong?)"), .attrs = {ROOT}},
    {"pto.comm.tbroadcast", "The root copies src to each of the group's tensors",
     {GLOBAL("src", ACCESS_READ | ELEM), STAGES, MEMBERS(ACCESS_WRITE)},
     COLLECTIVE(PTO_OP_TBROADCAST, "$src", "comm::TBROADCAST(comm_group, $src, $ping, $pong?)"), .attrs = {ROOT}},
    {"pto.comm.treduce", "The root combines the group's tensors, element by element",
     {GLOBAL("dst", ACCESS_WRITE | ELEM), STAGE("acc", 0), STAGES, MEMBERS(ACCESS_READ)},
     COLLECTIVE(PTO_OP_TREDUCE, "$dst , $acc", "comm::TREDUCE(comm_group, $dst, $acc, $ping, $pong?, #reduceOp)"),
     .attrs = {{"reduceOp", ENUM_REDUCE, REQUIRED}, ROOT}},

    {"pto.comm.build_async_session", "Prepares the copy engine", BUILD_SESSION},
    {"pto.comm.tput_async", "Starts a copy to another device", ASYNC_COPY(TPUT_ASYNC)},
    {"pto.comm.tget_async", "Starts a copy from another device", ASYNC_COPY(TGET_ASYNC)},
    {"pto.comm.wait_async_event", "Waits for such a copy", ASYNC_POLL("Wait")},
    {"pto.comm.test_async_event", "Whether such a copy has finished", ASYNC_POLL("Test")},
    {"pto.build_async_session", "An older name for `comm.build_async_session`", BUILD_SESSION},
    {"pto.tput_async", "An older name for `comm.tput_async`", ASYNC_COPY(TPUT_ASYNC)},
    {"pto.tget_async", "An older name for `comm.tget_async`", ASYNC_COPY(TGET_ASYNC)},
    {"pto.wait_async_event", "An older name for `comm.wait_async_event`", ASYNC_POLL("Wait")},
    {"pto.test_async_event", "An older name for `comm.test_async_event`", ASYNC_POLL("Test")},

    {"pto.make_prefetch_async_context", "Prepares the copy engine for prefetching",
     {{"workspace", KIND_PTR}}, PTO_OP_TPREFETCH_ASYNC, .flags = ORDERED, .result = KIND_PREFETCH,
     .syntax = "( $workspace : @workspace ) attrs -> @result",
     .cpp = "PrefetchAsyncContext((__gm__ uint8_t *)$workspace)"},
    {"pto.tprefetch_async", "Starts to bring global memory into the cache",
     {GLOBAL("src", ACCESS_READ), {"context", KIND_PREFETCH}}, PTO_OP_TPREFETCH_ASYNC, .flags = ORDERED,
     .result = KIND_EVENT, .syntax = "( $src , $context : @src , @context ) attrs -> @result",
     .cpp = "TPREFETCH_ASYNC($src, $context)", .verify = verify_prefetch},
    {"pto.get_prefetch_async_session", "The session in which to wait for a prefetch",
     {{"context", KIND_PREFETCH}}, PTO_OP_none, .flags = ORDERED, .result = KIND_SESSION,
     .syntax = "$context attrs : @context -> @result", .cpp = ""},
    {0},
};
// clang-format on
