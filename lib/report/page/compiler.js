// The Graphs and Passes tabs: what the compiler made of the program.

async function graphsTab(run, clock, page) {
  const {graphs = [], svg: all = "", problem} = (await run.json("graphs.json")) ?? {};
  if (problem || !graphs.length)
    return note(problem ?? "This program has no levels above the ISA.");
  const drawings = all.split(/(?=<\?xml )/);
  graphs.filter((graph) => graph.drawn).forEach((graph, at) => (graph.svg = drawings[at]));
  const pane = box("scroll");
  const zoom =
      html("input", {type: "range", min: 0.15, max: 2, step: 0.05, value: 1, oninput: resize});
  function resize() {
    const picture = pane.querySelector("svg"), size = picture?.viewBox.baseVal;
    if (size)
      fill(picture, {
        width: size.width * zoom.value * 1.2,
        height: size.height * zoom.value * 1.2,
        style: "display:block;margin:auto"
      },
          []);
  }
  function choose(at) {
    const text = graphs[at].svg;
    show(pane,
        text ? new DOMParser().parseFromString(text, "image/svg+xml").documentElement
             : note("This graph is too large to draw here. pto-translate --pto-to-dot writes it."));
    const width = pane.querySelector("svg")?.viewBox.baseVal.width;
    zoom.value = Math.min(Math.max((innerWidth - 400) / (width * 1.2), 0.4), 1);
    resize();
  }
  const rows = graphs.map((graph) => [graph.level, graph.name]);
  const table = list(["Level", "Function"], rows, choose, Math.min(page.item, rows.length - 1));
  const bar = box("bar", html("label", {}, "Zoom ", zoom),
      html("span", {class: "note"}, "Dashed edges pass from one iteration of a loop to the next."));
  return box("row", box("side", table), box("column", bar, pane));
}

/**
 * Marks the lines that the other text lacks. Numbers of values are ignored: each pass changes
 * them.
 */
function markedLines(text, other) {
  const essence = (line) => line.trim().replace(/%(arg)?\d+|_\d+\b/g, "");
  const counts = new Map();
  for (const line of other.split("\n").map(essence)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return text.split("\n").map((line) => {
    const left = counts.get(essence(line)) ?? 0;
    counts.set(essence(line), left - 1);
    return left > 0 ? `${line}\n` : html("mark", {}, `${line}\n`);
  });
}

async function passesTab(run, clock, page) {
  const levels = ["tensor", "tile", "block", "exec", "isa"]
                     .map((level) => `ir/${level}.mlir`)
                     .filter((name) => run.parts.has(name));
  const passes = run.namesIn("passes").sort((a, b) => a.localeCompare(b, "en", {numeric: true}));
  const names = passes.length ? [levels[0], ...passes] : levels;
  if (names.length < 2) return note("This program was not compiled from a level above the ISA.");
  const texts = await Promise.all(names.map((name) => run.text(name))), panes = box("row");
  const pane = (side, text, other) => box("column", box("bar", side),
      html("pre", {class: `scroll ${side.toLowerCase()}`}, markedLines(text, other)));
  const choose = (at) => show(
      panes, pane("Before", texts[at], texts[at + 1]), pane("After", texts[at + 1], texts[at]));
  const rows = names.slice(1).map(
      (name, at) => [baseName(name).replace(".mlir", ""),
          texts[at] === texts[at + 1] ? html("span", {class: "note"}, "no change")
                                      : texts[at + 1].split("\n").length,
  ]);
  const table = list([passes.length ? "Pass" : "Level", "Lines"], rows, choose,
      Math.min(page.item, rows.length - 1));
  panes.style.minWidth = 0;
  return box("row", box("side", table), panes);
}
