// What bounds a kernel in a modelled run, and how near a task is to its roofline.

const PIPES = {
  S: "scalar work",
  V: "vector arithmetic",
  M: "matrix arithmetic",
  MTE1: "moves from L1 to L0",
  MTE2: "loads",
  MTE3: "stores",
  FIX: "stores from the accumulator",
};

/** The critical path shows only waits between tasks, so this one is told apart. */
function waitsForOrchestrator(trace) {
  const own = trace.lanes.find((lane) => lane.name === "orchestrator")?.events ?? [];
  const busy = own.reduce((sum, event) => sum + (event.name.startsWith("wait") ? 0 : event.dur), 0);
  return busy > 0.8 * trace.end;
}

function boundOf(trace, kernel) {
  const [pipe, busy] = Object.entries(kernel.busy).sort((a, b) => b[1] - a[1])[0] ?? [];
  if (!pipe) return null;
  const narrow = kernel.blocks / kernel.tasks.size < trace.summary.cores[kernel.core] / 2;
  const held = trace.kernels.reduce(
      (sum, each) => sum + each.time / trace.end / trace.summary.cores[each.core], 0);
  if (narrow && held < 0.5) return kernel.time / kernel.blocks < 2 ? "dispatch" : "too few blocks";
  return busy / kernel.time < 0.6 ? "waiting" : PIPES[pipe];
}

/** Rows of facts. The roofline is the least time in which the chip could do the same work. */
function ratesOf(trace, task) {
  const span = task.last.end - task.first.ts, {cores} = trace.summary;
  const total = (read) => task.events.reduce((sum, {args}) => sum + (read(args) ?? 0), 0);
  if (trace.clock !== "modelled" || !span) return [];
  const [limit, least] =
      Object
          .entries({
            "the cube cores": total((args) => args.busy?.M) / cores.cube,
            "the vector cores": total((args) => args.busy?.V) / cores.vector,
            "HBM": total((args) => args.missed_bytes) / trace.hbm_bytes_per_us || 0,
          })
          .sort((a, b) => b[1] - a[1])[0];
  const flops = total((args) => args.flops), moved = total((a) => a.read_bytes + a.written_bytes);
  return [
    ["Matmuls", flops && `${+ (flops / span / 1e6).toPrecision(3)} TFLOP/s`],
    ["Loads and stores", moved && `${+ (moved / span / 1e3).toPrecision(3)} GB/s`],
    ["Roofline", `${time(least)} of its ${time(span)}, set by ${limit}`],
  ];
}
