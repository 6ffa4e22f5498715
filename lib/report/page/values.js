// The values that pypto.debug has recorded, beside the source, with their differences.

/** A coarse map of an array. `paint` gives the colour of a cell. */
function mapView(cells, paint, title) {
  const width = cells[0].length, height = cells.length;
  const squares = cells.map(
      (row, y) => row.map((cell, x) => svg("rect", {x, y, width: 1, height: 1, fill: paint(cell)},
                              svg("title", {}, `${cell ?? "not finite"}`))));
  const style = `width:${Math.min(width * 24, 512)}px;height:${Math.min(height * 24, 192)}px`;
  const shape =
      {class: "map", style, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none"};
  return [html("h3", {}, title), svg("svg", shape, squares)];
}

function elementsView(value, numbers, title) {
  const [top, left] = value.corner;
  const cell = (number, y, x) =>
      html("span", {class: value.wrong?.elements[y][x] ? "wrong" : ""}, number);
  return [
    html("h3", {}, title),
    list(["", ...numbers[0].map((_, x) => left + x)],
        numbers.map((row, y) => [top + y, ...row.map((number, x) => cell(number, y, x))])),
  ];
}

function valueView(value) {
  const most = Math.max(...value.cells.flat().map(Math.abs)) || 1;
  const bySize = (x) =>
      x === null ? "#000" : `hsl(${x < 0 ? 215 : 28} 75% ${97 - 50 * Math.abs(x) / most}%)`;
  const byShare = (share) => share ? `hsl(2 75% ${75 - 30 * share}%)` : "#edf0f4";
  return [
    facts([
      ["Type", value.type],
      ["From", value.origin],
      ["Range", value.range?.map((x) => +x.toPrecision(5)).join(" to ")],
      ["Not finite", value.not_finite],
      ["Wrong", value.wrong && `${value.wrong.count} elements`],
    ]),
    value.wrong && mapView(value.wrong.cells, byShare, "Where it differs"),
    mapView(value.cells, bySize, "Means: orange is positive, blue negative and black not finite"),
    elementsView(value, value.elements, "Elements, with the leading axes as rows"),
    value.expected && elementsView(value, value.expected, "Expected"),
  ];
}

async function valuesTab(run) {
  const recorded = await run.json("values.json");
  if (!recorded?.values.length) return note("No values were recorded. See pypto.debug.");
  const culprit = recorded.values[recorded.first], side = box("side wide");
  const rows = Object.entries(recorded.lines).flatMap(([file,
    lines]) => Object.entries(lines).map(([line, text]) => ({
    place: `${baseName(file)}:${line}`,
    text,
    own: recorded.values.filter((value) => value.file === file && value.line === +line),
  })));

  function choose(at) {
    const {place, own} = rows[at], detail = box("");
    const blamed = own.includes(culprit) ? [culprit, ...own] : own;
    const shown = blamed.find((value) => value.wrong) ?? blamed[0];
    const options = own.map((value, n) => html("option", value === shown ? {selected: ""} : {},
                                `${n + 1}: ${value.name}${value.wrong ? " (differs)" : ""}`));
    const onchange = (event) => show(detail, valueView(own[event.target.selectedIndex]));
    show(side, html("h2", {}, place),
        shown ? [html("select", {onchange}, options), show(detail, valueView(shown))]
              : note("This line has no value."));
  }

  const names = (own) => [...new Set(own.map((value) => value.name))].map(
      (name) => html("span",
          {class: own.some((value) => value.name === name && value.wrong) ? "wrong" : ""},
          `${name} `));
  const table = list(["Line", "Values", "Source"],
      rows.map(({place, own, text}) => [place, names(own), html("code", {}, text)]), choose,
      rows.findIndex(({own}) => own.includes(culprit)));
  const left = recorded.total - recorded.values.length;
  return box("row",
      box("scroll", recorded.verdict && html("pre", {class: "wrap"}, recorded.verdict), table,
          left > 0 && note(`${left} later values of these lines are left out.`)),
      side);
}
