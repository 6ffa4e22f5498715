// What bounds a kernel in a modelled run, and which control to try.

const PIPES = {
  S: "scalar work",
  V: "vector arithmetic",
  M: "matrix arithmetic",
  MTE1: "moves from L1 to L0",
  MTE2: "loads",
  MTE3: "stores",
  FIX: "stores from the accumulator",
};

const merging = (setting, kernel) =>
    `${setting}={"${kernel.key.split(" ")[0] || "DEFAULT"}": ${2 * kernel.merged}}`;

// The first row that applies holds. Each is given the kernel and what `diagnose` measures.
const DIAGNOSES = [
  {
    applies: ({idle, blockTime}) => idle && blockTime < 2,
    bound: () => "dispatch",
    advice: () =>
        "Its blocks are shorter than what starting them costs. Give each loop iteration more work: larger views, or loop_unroll.",
  },
  {
    applies: ({idle}) => idle,
    bound: () => "too few blocks",
    advice: ({cube}) =>
        cube
            ? "Most cores are idle. Try smaller m and n in set_cube_tile_shapes, or enable_split_k=True if k is long."
            : "Most cores are idle. Try smaller set_vec_tile_shapes; a long reduced axis may be split too.",
  },
  {
    applies: ({share}) => share < 0.6,
    bound: () => "pipes taking turns",
    advice: ({cube, kernel}) => `Copies and arithmetic hardly overlap. Try ${
        merging(cube ? "cube_nbuffer_setting" : "vec_nbuffer_setting",
            kernel)}, with tiles small enough for two to fit.`,
  },
  {
    applies: ({pipe, cube}) => pipe === "MTE2" && cube,
    advice: ({kernel}) =>
        `Load each operand less often: larger L1 tiles in set_cube_tile_shapes, or ${
            merging("cube_l1_reuse_setting", kernel)}. NZ weights load faster.`,
  },
  {
    applies: ({pipe}) => pipe === "MTE2" || pipe === "MTE3",
    advice: () =>
        "Move fewer bytes: give its neighbours the same set_vec_tile_shapes so that they fuse, or join them with sg_set_scope. Keep the last axis long.",
  },
  {
    applies: ({pipe}) => pipe === "MTE1" || pipe === "FIX",
    advice: () =>
        "There is little arithmetic for each move. Try larger L0 tiles in set_cube_tile_shapes, and no split-K.",
  },
  {
    applies: ({pipe}) => pipe === "S",
    advice: () =>
        "It issues many small instructions. Try larger tiles, and whole rows in place of single elements.",
  },
  {
    applies: () => true,
    advice: () =>
        "It is near this core's limit. Only less arithmetic, or a narrower type, will help.",
  },
];

/** The critical path shows only waits between tasks, so this one is told apart. */
function waitsForOrchestrator(trace) {
  const own = trace.lanes.find((lane) => lane.name === "orchestrator")?.events ?? [];
  const busy = own.reduce((sum, event) => sum + (event.name.startsWith("wait") ? 0 : event.dur), 0);
  return busy > 0.8 * trace.end;
}

function diagnose(trace, kernel) {
  const [pipe, busy] = Object.entries(kernel.busy).sort((a, b) => b[1] - a[1])[0] ?? [];
  if (!pipe) return null;
  const narrow = kernel.blocks / kernel.tasks.size < trace.summary.cores[kernel.core] / 2;
  const seen = {
    kernel,
    pipe,
    share: busy / kernel.time,
    cube: kernel.core === "cube",
    blockTime: kernel.time / kernel.blocks,
    idle: narrow && Math.max(...Object.values(trace.summary.utilisation)) < 0.5,
  };
  const row = DIAGNOSES.find((each) => each.applies(seen));
  return {bound: row.bound?.() ?? PIPES[pipe], advice: row.advice(seen)};
}
