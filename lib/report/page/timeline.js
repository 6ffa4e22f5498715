// The Timeline and Compare tabs.

const MOST_LINKS = 200; // of a task's dependencies, in each direction

function summaryBar(trace, ...more) {
  const {latency_us, tasks, blocks, utilisation} = trace.summary;
  const clock = trace.clock === "modelled" ? `Modelled for ${trace.target}, not run on a chip`
                                           : "Measured on the host, not a chip";
  return box("bar", html("span", {class: `clock ${trace.clock}`}, clock),
      html("b", {}, time(latency_us)), html("span", {}, `${tasks} tasks, ${blocks} blocks`),
      Object.entries(utilisation).map(([kind,
        share]) => html("span", {}, `${kind} ${percent(share)} busy`)),
      more);
}

function drawLink(view, from, to) {
  const [a, b] = [from.last, to.first], middle = (event) => view.y(event.lane) + view.pitch / 2;
  view.pen.moveTo(view.x(a.end), middle(a));
  view.pen.lineTo(view.x(b.ts), middle(b));
}

function drawOutline(view, event) {
  const left = view.x(event.ts);
  view.pen.rect(left, view.y(event.lane), view.x(event.end) - left, view.pitch - 1);
}

function stroke({pen}, style, width, draw) {
  pen.beginPath();
  draw();
  Object.assign(pen, {strokeStyle: style, lineWidth: width}).stroke();
}

function drawPath(view, path) {
  const ends = (path.ends ??= path.map((task) => task.last));
  for (let at = eventAt(ends, view.span.from); at < path.length;) {
    if (at) drawLink(view, path[at - 1], path[at]);
    if (view.x(ends[at].ts) > view.width) break;
    drawOutline(view, ends[at]);
    at = Math.max(at + 1, eventAt(ends, view.timeAt(view.x(ends[at].end) + 3)));
  }
}

/** `state` has `path`, whether to draw that, and `chosen`, an event. */
function swimlane(trace, span, state, pick) {
  return new LaneView(trace.lanes, span, {
    pick,
    colour: (event) => (event.kernel ? colour(event.kernel.id) : "#c5ccd6"),
    describe: (event) => `${event.name}, ${time(event.dur)}\n${event.args?.source ?? ""}`,
    overlay(view) {
      if (state.path) stroke(view, "#d1242f", 1.3, () => drawPath(view, trace.path));
      const task = state.chosen?.task;
      if (!task) return;
      stroke(view, "#10161e", 1.3, () => {
        for (const event of task.events) drawOutline(view, event);
        for (const other of task.before.slice(0, MOST_LINKS)) drawLink(view, other, task);
        for (const other of task.waiters.slice(0, MOST_LINKS)) drawLink(view, task, other);
      });
    },
  });
}

async function taskView(run, trace, event, pick) {
  const {task, kernel, args} = event;
  const links = (tasks) =>
      tasks.slice(0, MOST_LINKS)
          .map(
              (other) => [html("a", {title: other.name, onclick: () => pick(other.last)}, other.id),
                  " "]);
  return [
    html("h2", {}, swatch(kernel.id), kernel.name),
    facts([
      ["Task", `${task.id}${task.critical ? ", on the critical path" : ""}`],
      ["Block", `${args.block} of ${task.blocks}, on ${event.lane.name}`],
      ["Time", `${time(event.dur)}, from ${time(event.ts)}`],
      ...ratesOf(trace, task),
      ["Source", baseName(args.source)],
      ["Tuning key", args.key && `${args.key}, ${args.subgraphs} subgraphs`],
      ["Waits for", links(task.before)],
      ["Needed by", links(task.waiters)],
    ]),
    await sourceView(run, args.source),
    boundView(trace, kernel),
    busyView(args.busy, event.dur),
    trace.clock === "modelled" && (await pipesView(run, kernel, args)),
  ];
}

async function timelineTab(run, clock) {
  const trace = await run.trace(clock), span = new Span(trace.end), side = box("side");
  const state = {path: true};
  async function pick(event) {
    state.chosen = event;
    if (event && (event.end < span.from || event.ts > span.from + span.length))
      span.set(event.ts - span.length / 2, span.length);
    view.redraw();
    show(side, event?.task ? await taskView(run, trace, event, pick) : note("Click a task."));
  }
  const view = swimlane(trace, span, state, pick);
  await pick(trace.path.reduce((a, task) => (a?.dur >= task.last.dur ? a : task.last), undefined));
  const onchange = () => ((state.path = !state.path), view.redraw());
  const toggle = html("label", {}, html("input", {type: "checkbox", checked: "", onchange}),
      `critical path (${trace.path.length} tasks)`);
  const help = html("span", {class: "note"}, "Scroll to zoom, drag to pan, double-click to reset");
  const warning =
      waitsForOrchestrator(trace) && box("bar", "Submitting tasks takes most of this run.");
  return [summaryBar(trace, toggle, help), warning, box("row", box("column", view.element), side)];
}

function comparison(traces) {
  const names = new Set(traces.flatMap((trace) => usedKernels(trace).map((kernel) => kernel.name)));
  const row = (name, a,
      b) => [name, a ? time(a) : "", b ? time(b) : "", a && b ? `${(b / a).toFixed(2)}x` : ""];
  const timeOf = (trace, name) => trace.kernels.find((kernel) => kernel.name === name)?.time;
  return list(["", "Left", "Right", "Right over left"], [
    row(html("b", {}, "End to end"), ...traces.map((trace) => trace.summary.latency_us)),
    ...[...names].map((name) => row(name, ...traces.map((trace) => timeOf(trace, name)))),
  ]);
}

async function compareTab(run, clock, page) {
  async function onchange({target}) {
    const other = new DOMParser().parseFromString(await target.files[0].text(), "text/html");
    page.runs[1] = Run.allIn(other)[0];
    page.go({});
  }
  const chooser = box("bar", html("label", {}, "Compare with another report.html: ",
                                 html("input", {type: "file", onchange})));
  const other = page.runs[1];
  if (!other) return chooser;
  if (!other.clocks.includes(clock)) return [chooser, note(`The other run has no ${clock} times.`)];
  const traces = [await run.trace(clock), await other.trace(clock)];
  const span = new Span(Math.max(...traces.map((trace) => trace.end)));
  const halves = traces.map(
      (trace) => box("column", summaryBar(trace), swimlane(trace, span, {path: true}).element));
  return [
    chooser, box("row", halves),
    html("div", {class: "scroll", style: "flex:0 1 30%"}, comparison(traces))
  ];
}
