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

// clang-format off
#define SESSION {"session", KIND_SESSION}
#define COPY    GLOBAL("dst", ACCESS_WRITE | ELEM), GLOBAL("src", ACCESS_READ | ELEM)
#define ASYNC_COPY(call)                                                                           \
  {COPY, SESSION}, PIPE_S, COST_SCALAR, .flags = ORDERED, .result = KIND_EVENT,                    \
  .syntax = "( $dst , $src , $session : @dst , @src , @session ) attrs -> @result",                \
  .cpp = call "($dst, $src, $session)", .verify = verify_async_copy
#define ASYNC_POLL(method)                                                                         \
  {{"event", KIND_EVENT}, SESSION}, PIPE_S, COST_SYNC, .flags = ORDERED, .result = KIND_I1,        \
  .syntax = "( $event , $session : @event , @session ) attrs -> @result",                          \
  .cpp = "$event." method "($session)"
// These run on several pipes, and order their own steps.
#define STAGED_COPY                                                                                \
  {COPY, {"ping", KIND_TILE, ACCESS_SCRATCH | ELEM, VEC},                                          \
   {"pong", KIND_TILE, ACCESS_SCRATCH | ELEM | OPTIONAL, VEC}}, PIPE_S, COST_LOAD, .flags = ORDERED, \
  .syntax = "( $dst , $src , buf ( $ping <? , $pong ?> ) : @dst , @src , @ping <? , @pong ?> ) attrs"
#define SIGNAL(access)                                                                             \
  {GLOBAL("signal", (access) | ELEM), {"value", KIND_INTEGER}}, PIPE_S, COST_SYNC, {I32, I32},     \
  ORDERED, .syntax = "( $signal , $value : @signal , @value ) attrs"

const IsaRow comm_rows[] = {
    {"pto.comm.tput", "Copies to another device, through one tile or two in turn", STAGED_COPY,
     .attrs = {{"atomicType", ENUM_ATOMIC}},
     .cpp = "comm::TPUT<#atomicType>($dst, $src, $ping, $pong?)"},
    {"pto.comm.tget", "Copies from another device likewise", STAGED_COPY,
     .cpp = "comm::TGET($dst, $src, $ping, $pong?)"},
    {"pto.comm.tnotify", "Sets a signal, or adds to it", SIGNAL(ACCESS_READ | ACCESS_WRITE),
     .attrs = {{"notifyOp", ENUM_NOTIFY, REQUIRED}},
     .cpp = "comm::TNOTIFY($signal, $value, #notifyOp)"},
    {"pto.comm.twait", "Waits until a signal compares with value", SIGNAL(ACCESS_READ),
     .attrs = {{"cmp", ENUM_WAIT_CMP, REQUIRED}}, .cpp = "comm::TWAIT($signal, $value, #cmp)"},

    {"pto.build_async_session", "Prepares the copy engine",
     {{"scratch", KIND_TILE, ACCESS_READ | ACCESS_WRITE, VEC}, {"workspace", KIND_PTR}}, PIPE_S,
     COST_SCALAR, .flags = ORDERED, .result = KIND_SESSION,
     .attrs = {{"sync_id", ATTR_I32}, {"block_bytes", ATTR_I64, DEFAULTED, 32768},
               {"comm_block_offset", ATTR_I64}, {"queue_num", ATTR_I32, DEFAULTED, 1},
               {"channel_group_idx", ATTR_I64, DEFAULTED, UINT32_MAX}},
     .syntax = "( $scratch , $workspace : @scratch , @workspace ) attrs -> @result",
     .cpp = "comm::BuildAsyncSession($scratch, (__gm__ uint8_t *)$workspace, $result, #sync_id, "
            "{#block_bytes, #comm_block_offset, #queue_num}, #channel_group_idx)"},
    {"pto.tput_async", "Starts a copy to another device", ASYNC_COPY("comm::TPUT_ASYNC")},
    {"pto.tget_async", "Starts a copy from another device", ASYNC_COPY("comm::TGET_ASYNC")},
    {"pto.wait_async_event", "Waits for such a copy", ASYNC_POLL("Wait")},
    {"pto.comm.wait_async_event", "Another name for `wait_async_event`", ASYNC_POLL("Wait")},
    {"pto.test_async_event", "Whether such a copy has finished", ASYNC_POLL("Test")},
    {"pto.make_prefetch_async_context", "Prepares the copy engine for prefetching",
     {{"workspace", KIND_PTR}}, PIPE_S, COST_SCALAR, .flags = ORDERED, .result = KIND_PREFETCH,
     .syntax = "( $workspace : @workspace ) attrs -> @result",
     .cpp = "PrefetchAsyncContext((__gm__ uint8_t *)$workspace)"},
    {"pto.tprefetch_async", "Starts to bring global memory into the cache",
     {GLOBAL("src", ACCESS_READ), {"context", KIND_PREFETCH}}, PIPE_S, COST_SCALAR, .flags = ORDERED,
     .result = KIND_EVENT, .syntax = "( $src , $context : @src , @context ) attrs -> @result",
     .cpp = "TPREFETCH_ASYNC($src, $context)"},
    {"pto.get_prefetch_async_session", "The session in which to wait for a prefetch",
     {{"context", KIND_PREFETCH}}, PIPE_NONE, .flags = ORDERED, .result = KIND_SESSION,
     .syntax = "$context attrs : @context -> @result", .cpp = ""},
    {0},
};
// clang-format on
