// A program that uses the whole C++ interface. interface_test.c holds the values that it must give.
#include "intrinsic.h"
#include "pipe_sync.h"
#include "pto_orchestration_api.h"

namespace {

enum Kernels { SCALE, STAMP, CUBE_STAMP, OVERFLOW };

const ChipTensor &tensor(const int64_t *args, int slot) {
  return *reinterpret_cast<const ChipTensor *>(args[slot]);
}

float &at(const ChipTensor &matrix, uint32_t row, uint32_t column) {
  uint32_t index[] = {row, column};
  return matrix.data_as<float>()[matrix.compute_flat_offset(index, 2)];
}

ChipTensor row_of(const ChipTensor &matrix, uint32_t row) { return matrix.slice(0, row, row + 1); }

void scale(const ChipTensor &from, const ChipTensor &to, float factor) {
  CoreTaskArgs args;
  args.add_input(from);
  args.add_inout(to);
  args.add_scalar(factor);
  args.launch_spec.set_block_num(to.shapes[0]);
  rt_submit_aiv_task(SCALE, args);
}

void scaling_graph(const GraphTaskArgs &args, int times) {
  PTO2_SCOPE(PTO2ScopeMode::MANUAL) { // so only the graph's arguments order it
    scale(args.tensor(0).ref(), args.tensor(1).ref(), times * from_u64<float>(args.scalar(0)));
  }
}

void scale_in_graph(const ChipTensor &from, const ChipTensor &to, float factor) {
  GraphTaskArgs args;
  args.add_input(from);
  args.add_inout(to);
  args.add_scalar(factor / 2);
  always_assert(rt_submit_graph(scaling_graph, args, 2).task_id.is_valid());
}

void views(const ChipTensor &x, const ChipTensor &out, float factor) {
  uint32_t shape[] = {2, 4}, corner[] = {0, 0}, flat[] = {1, 8}, order[] = {1, 0}, none[] = {0, 4},
           far[] = {9, 9};
  scale_in_graph(x.transpose(0, 1).slice(0, 1, 4, 2), out.view(shape, corner), factor);
  scale(x.slice(0, 2, 4).reshape(flat, 2).permute(order).slice(0, 2, 6).transpose(1, 0),
        row_of(out, 2), 1);
  scale(x.view(none, far), out.view(none, far), 1);
}

void allocations(const ChipTensor &out) {
  uint32_t shape[] = {1, 4}, index[] = {0, 1};
  TensorCreateInfo filled(shape, 2), plain(shape, 2, DataType::FLOAT32);
  filled.set_initial_value(1.5F);
  PTO2_SCOPE() {
    TaskOutputTensors buffers = alloc_tensors(filled, plain);
    set_tensor_data(buffers.get_ref(0), 2, index, 4.0F);
    ChipTensor source = buffers.get_ref(0);
    source.owner_task_id = PTO2TaskId::invalid(); // which does not make it another buffer
    CoreTaskArgs args;
    args.add_input(source);
    args.add_output(plain);
    args.add_scalar(2.0F);
    TaskOutputTensors doubled = rt_submit_aiv_task(SCALE, args);
    scale_in_graph(doubled.get_ref(0), row_of(out, 3),
                   get_tensor_data<float>(doubled.get_ref(0), 2, index));
  }
}

void mixed_and_manual(const ChipTensor &out) {
  ChipTensor stamps = out.slice(0, 4, 6), first = row_of(out, 5), copy = row_of(out, 6);
  PTO2_SCOPE(PTO2ScopeMode::MANUAL) {
    CoreTaskArgs mixed;
    mixed.add_output(stamps);
    mixed.launch_spec.set_core_num(2);
    mixed.launch_spec.set_require_sync_start(true);
    PTO2TaskId stamped = rt_submit_task({CUBE_STAMP, STAMP, STAMP}, mixed).task_id();

    CoreTaskArgs join;
    join.set_dependencies(&stamped, 1);
    CoreTaskArgsWithDeps<> args;
    args.add_input(first);
    args.add_output(copy);
    args.add_scalar(-1.0F);
    args.add_dep(rt_submit_dummy_task(join).task_id(), PTO2TaskId::invalid());
    rt_submit_aiv_task(SCALE, args);
  }
}

void predicates(const ChipTensor &x, const ChipTensor &out, int32_t rows) {
  static int32_t flag = -3;
  uint32_t one[] = {1};
  ChipTensor flags = make_tensor_external(&flag, one, 1, DataType::INT32), from = row_of(x, 0);
  for (int32_t row = 7; row < std::min(rows, 100); row++) {
    ChipTensor to = row_of(out, row);
    CoreTaskArgs args;
    args.add_input(from);
    args.add_output(to);
    args.add_scalar(1.0F);
    args.set_predicate({{&flags, 1, {0}}, row == 7 ? PredicateOp::GT : PredicateOp::LT, 0});
    rt_submit_aiv_task(SCALE, args);
  }
}

} // namespace

extern "C" {

void scale_kernel(int64_t *args) {
  const ChipTensor &from = tensor(args, 0), &to = tensor(args, 1);
  uint32_t row = get_block_idx(args);
  for (uint32_t column = 0; column < to.shapes[1]; column++)
    at(to, row, column) = at(from, row, column) * from_u64<float>(args[2]);
  pipe_sync();
}

void stamp_kernel(int64_t *args) {
  at(tensor(args, 0), get_block_idx(args), 1 + get_sub_block_id(args)) =
      float(10 * get_block_num(args) + get_block_idx(args));
}

void cube_stamp_kernel(int64_t *args) { at(tensor(args, 0), get_block_idx(args), 0) = 5; }

// The manifest gives the cores no tile memory.
void overflow_kernel(int64_t *) {
  pto::Tile<pto::TileType::Vec, float, 8, 8> tile;
  pto::TASSIGN(tile, 0);
  pto::TEXPANDS(tile, 1.0F);
}

PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs &) { return {4}; }

void aicpu_orchestration_entry(const ChipTaskArgs &entry) {
  const ChipTensor &x = entry.tensor(0).ref(), &out = entry.tensor(1).ref();
  auto rows = from_u64<int32_t>(entry.scalar(1));
  LOG_DEBUG("%d rows", rows);
  if (rows < 0)
    rt_report_fatal(PTO2_ERROR_INVALID_ARGS, "%d rows on %d cores", rows, rt_available_aiv_count());
  if (rt_is_fatal()) return;
  if (rows == 0) rt_submit_aiv_task(OVERFLOW, CoreTaskArgs());
  views(x, out, from_u64<float>(entry.scalar(0)));
  allocations(out);
  mixed_and_manual(out);
  predicates(x, out, rows);
}
}
