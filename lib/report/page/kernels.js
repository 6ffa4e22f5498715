// The Kernels tab, and the parts of it that a task's panel shows too.

async function sourceView(run, source) {
  const line = (await run.json("lines.json"))?.[source];
  return line && html("pre", {class: "wrap", title: source}, line.trim());
}

function boundView(trace, kernel) {
  const bound = boundOf(trace, kernel);
  return bound && html("h3", {}, `Bound by ${bound}`);
}

/** Only what the autotuner has tried. */
async function adviceView(run) {
  const found = await run.json("advice.json");
  if (!found) return note("For advice, run pypto.autotune(kernel, ..., report=True).");
  if (!found.lines.length) return note("The autotuner found nothing faster.");
  return [
    html("h3", {}, `Tried: ${time(found.before_us)} to ${time(found.after_us)}, ${found.clock}`),
    html("pre", {}, found.lines.join("\n")),
  ];
}

/** The source lines whose instructions keep the pipes busy longest. */
function linesView(lanes, total) {
  const lines = new Map();
  for (const {args, cat, dur} of lanes.flatMap((lane) => lane.events)) {
    const key = `${baseName(args?.source)}\n${cat}`;
    lines.set(key, (lines.get(key) ?? 0) + dur);
  }
  const longest = [...lines].sort((a, b) => b[1] - a[1]).slice(0, 8);
  return list(["Line", "Pipe", "Busy"],
      longest.map(([key, dur]) => [...key.split("\n"), meter(dur / total, 100)]));
}

function busyView(busy, total) {
  const pipes = Object.keys(PIPES).filter((pipe) => busy?.[pipe]);
  return facts(pipes.map(
      (pipe) => [html("span", {title: PIPES[pipe]}, pipe), meter(busy[pipe] / total, 200)]));
}

/** The pipes of the given block if they were kept, or else those of the kernel's first. */
async function pipesView(run, kernel, args) {
  const pipes = await run.json("CostModelSimulationOutput/pipe_trace.json");
  const own = pipes?.blocks.findIndex(
      (b) => b.kernel === kernel.id && b.task === args?.task && b.block === args?.block);
  const pid = own >= 0 ? own : pipes?.blocks.findIndex((block) => block.kernel === kernel.id);
  if (!(pid >= 0)) return null;
  const block = pipes.blocks[pid], lanes = lanesOf(pipes.traceEvents.filter((e) => e.pid === pid));
  const view = new LaneView(lanes, new Span(block.dur), {
    colour: (event) => colour(event.lane.index),
    describe: (event) => `${event.name}, ${time(event.dur)}\n${event.args?.source ?? ""}`,
  });
  view.element.style.height = `${AXIS + 18 * lanes.length}px`;
  const which = `block ${block.block} of task ${block.task}${block.cut ? ", its start only" : ""}`;
  return [html("h3", {}, `Modelled pipes: ${which}`), view.element, linesView(lanes, block.dur)];
}

/** Addresses go up, and the kernel's instructions go across. */
function spaceView(space, capacity, tiles, steps) {
  const top = tiles.reduce((most, tile) => Math.max(most, tile.to), 0);
  const height = space === "vec" ? 150 : 60, scale = height / (top > capacity / 8 ? capacity : top);
  const shapes = tiles.map((tile, at) => {
    const place = {
      x: `${(100 * tile.first) / steps.length}%`,
      y: height - tile.to * scale,
      width: `${(100 * (tile.last + 1 - tile.first)) / steps.length}%`,
      height: Math.max((tile.to - tile.from) * scale, 1),
    };
    const story = `${tile.name}: ${bytes(tile.to - tile.from)} at ${tile.from}, from ${
        steps[tile.first]} to ${steps[tile.last]}`;
    return svg("svg", place,
        svg("rect", {width: "100%", height: "100%", fill: colour(at), stroke: "#fff"},
            svg("title", {}, story)),
        place.height > 11 &&
            svg("text", {x: 3, y: 11, "font-size": 10, "pointer-events": "none"}, tile.name));
  });
  return [
    html("h3", {},
        `${space} memory, instruction by instruction: up to ${bytes(top)} of ${bytes(capacity)}`),
    svg("svg", {width: "100%", height, style: "background:#f5f7fa"}, shapes),
  ];
}

async function memoryView(run, kernel) {
  const {tiles = [], steps} = (await run.json(`kernels/${kernel.name}.pto.memory`)) ?? {};
  const capacities = (await run.json("manifest.json"))?.memory ?? {};
  return Object.entries(capacities).map(([space, capacity]) => {
    const own = tiles.filter((tile) => tile.space === space);
    return own.length > 0 && spaceView(space, capacity, own, steps);
  });
}

async function codeView(run, name) {
  const text = await run.text(name);
  return text && html("details", {}, html("summary", {}, name), html("pre", {}, text));
}

async function kernelView(run, trace, kernel) {
  const modelled = trace.clock === "modelled";
  return [
    html("h2", {}, swatch(kernel.id), kernel.name),
    facts([
      ["Source", baseName(kernel.source)],
      ["Tuning key", kernel.key],
      [
        "Read", kernel.read_bytes &&
                    `${bytes(kernel.read_bytes)}, ${
                        percent(kernel.missed_bytes / kernel.read_bytes)} of it from beyond L2`
      ],
    ]),
    await sourceView(run, kernel.source),
    boundView(trace, kernel),
    busyView(kernel.busy, kernel.time),
    modelled && (await pipesView(run, kernel)),
    await memoryView(run, kernel),
    html("h3", {}, "Code"),
    await codeView(run, `kernels/${kernel.name}.pto`),
    await codeView(run, `kernels/${kernel.name}.cpp`),
  ];
}

const usedKernels = (trace) =>
    trace.kernels.filter((k) => k.blocks).sort((a, b) => b.time - a.time);

async function kernelsTab(run, clock) {
  const trace = await run.trace(clock), kernels = usedKernels(trace), side = box("side wide");
  const total = kernels.reduce((sum, kernel) => sum + kernel.time, 0);
  const rows = kernels.map((kernel) => [[swatch(kernel.id), kernel.name],
                               kernel.core,
                               kernel.blocks,
                               time(kernel.time),
                               meter(kernel.time / total, 40),
                               percent(kernel.critical / trace.end),
                               boundOf(trace, kernel),
  ]);
  const headings = [
    "Kernel", "Core", "Blocks", "Core time", "Share", "On the path",
    clock === "modelled" && "Bound by"
  ];
  const table =
      list(headings, rows, async (at) => show(side, await kernelView(run, trace, kernels[at])));
  const hint = clock === "measured" &&
               note("What bounds a kernel on a chip is part of the modelled view, on a2a3 and a5.");
  return [summaryBar(trace), box("row", box("scroll", table, hint, await adviceView(run)), side)];
}
