// The runs that a report holds, and what follows from their traces.

const TRACES = {
  modelled: "CostModelSimulationOutput/merged_swimlane.json",
  measured: "merged_swimlane.json",
};

function fromBase64(text) {
  const raw = atob(text), data = new Uint8Array(raw.length);
  for (let at = 0; at < raw.length; at++) data[at] = raw.charCodeAt(at);
  return data;
}

class Run {
  parts = new Map();
  #made = new Map();

  /** Those of this page, or of another report's. */
  static allIn(page) {
    const runs = [];
    for (const part of page.querySelectorAll("script[data-run]")) {
      const name = new TextDecoder().decode(fromBase64(part.dataset.name));
      (runs[part.dataset.run] ??= new Run()).parts.set(name, part);
    }
    return runs;
  }

  get clocks() { return Object.keys(TRACES).filter((clock) => this.parts.has(TRACES[clock])); }

  namesIn(folder) { return [...this.parts.keys()].filter((name) => name.startsWith(`${folder}/`)); }

  async text(name) {
    if (!this.parts.has(name)) return null;
    const packed = new Blob([fromBase64(this.parts.get(name).textContent)]).stream();
    return new Response(packed.pipeThrough(new DecompressionStream("deflate"))).text();
  }

  /** Parsed once, and passed through `digest`. Null if the report lacks it. */
  json(name, digest = (value) => value) {
    if (!this.#made.has(name))
      this.#made.set(name, this.text(name).then((text) => text && digest(JSON.parse(text))));
    return this.#made.get(name);
  }

  trace(clock) { return this.json(TRACES[clock], digestTrace); }
}

/** Lanes, each with its events in order of time. */
function lanesOf(traceEvents) {
  const lanes = new Map(), names = new Map();
  for (const event of traceEvents) {
    const key = `${event.pid}/${event.tid}`;
    if (event.name === "thread_name" && event.ph === "M") names.set(key, event.args.name);
    if (event.ph !== "X") continue;
    if (!lanes.has(key)) lanes.set(key, {key, events: [], order: event.pid * 1e6 + event.tid});
    event.lane = lanes.get(key);
    event.end = event.ts + event.dur;
    event.lane.events.push(event);
  }
  const sorted = [...lanes.values()].sort((a, b) => a.order - b.order);
  sorted.forEach((lane, index) => {
    lane.events.sort((a, b) => a.ts - b.ts);
    Object.assign(lane, {index, name: names.get(lane.key) ?? lane.events[0].cat});
  });
  return sorted;
}

function addEvent(trace, event) {
  const task = trace.tasks[event.args?.task], kernel = trace.kernels[event.args?.kernel];
  if (event.cat === "scheduler" || !task || !kernel) return;
  event.task = task;
  event.kernel = kernel;
  task.events.push(event);
  if (!task.first || event.ts < task.first.ts) task.first = event;
  if (!task.last || event.end > task.last.end) task.last = event;
  kernel.tasks.add(task);
  kernel.blocks++;
  kernel.time += event.dur;
  for (const key of ["read_bytes", "missed_bytes"]) kernel[key] += event.args[key] ?? 0;
  for (const [pipe, us] of Object.entries(event.args.busy ?? {}))
    kernel.busy[pipe] = (kernel.busy[pipe] ?? 0) + us;
}

const latest = (tasks) => tasks.reduce((a, b) => (!a || b.last.end > a.last.end ? b : a), null);

/** The critical path leads from the last task to end, through what each waited for longest. */
function linkTasks(tasks) {
  for (const task of tasks) {
    // A task without blocks, such as an allocation, stands for the last that it waited for.
    // Only in a damaged trace does it wait for a later one, which could make the path endless.
    const before = task.after.filter((id) => id < task.id)
                       .map((id) => (tasks[id]?.last ? tasks[id] : tasks[id]?.blocker));
    task.before = [...new Set(before.filter(Boolean))];
    task.blocker = latest(task.before);
    if (task.last)
      for (const earlier of task.before) earlier.waiters.push(task);
  }
  const path = [];
  for (let task = latest(tasks.filter((t) => t.last)); task; task = task.blocker) {
    task.critical = true;
    path.push(task);
  }
  return path.reverse();
}

function digestTrace(trace) {
  trace.tasks.forEach((task, id) => Object.assign(task, {id, events: [], waiters: []}));
  trace.kernels.forEach((kernel, id) => Object.assign(kernel, {
    id,
    tasks: new Set(),
    blocks: 0,
    time: 0,
    critical: 0,
    busy: {},
    read_bytes: 0,
    missed_bytes: 0,
  }));
  trace.lanes = lanesOf(trace.traceEvents);
  trace.end = trace.summary.latency_us;
  for (const lane of trace.lanes)
    for (const event of lane.events) addEvent(trace, event);
  trace.path = linkTasks(trace.tasks);
  for (const task of trace.path) task.last.kernel.critical += task.last.end - task.first.ts;
  return trace;
}
