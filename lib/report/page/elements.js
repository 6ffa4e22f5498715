// Making elements and writing numbers. Children that are strings always become text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
    fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const box = (kind, ...children) => html("div", {class: kind}, children);
const note = (text) => html("p", {class: "note"}, text);
const show = (parent, ...children) => (parent.replaceChildren(), fill(parent, {}, children));

function time(us) {
  const [value, unit] = us >= 1e6 ? [us / 1e6, "s"] : us >= 1e3 ? [us / 1e3, "ms"] : [us, "µs"];
  return `${+ value.toPrecision(3)} ${unit}`;
}

function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${+ (count / 1024 ** power).toPrecision(3)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

const percent = (share) => `${Math.round(100 * share || 0)}%`;
const baseName = (path) => (path ?? "").split("/").pop();
const colour = (number) => `hsl(${(210 + number * 137.5) % 360} 58% ${number % 2 ? 70 : 62}%)`;
const swatch = (number) => html("i", {class: "swatch", style: `background:${colour(number)}`});
const meter =
    (share, width = 60) => [html("i", {class: "meter", style: `width:${share * width || 0}px`}),
        percent(share)];

/** Names and values; a row without a value is left out. */
function facts(rows) {
  const shown = rows.filter(([, value]) => value && value.length !== 0);
  return html("table", {class: "facts"},
      shown.map(([name, value]) => html("tr", {}, html("th", {}, name), html("td", {}, value))));
}

/** A table. With `choose`, one row is selected at a time, starting with row `first`. */
function list(headings, rows, choose, first = 0) {
  const lines = rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))));
  const select = (at) => {
    lines.forEach((line, other) => line.setAttribute("aria-selected", other === at));
    choose(at);
  };
  if (choose) {
    lines.forEach((line, at) => fill(line, {
      tabindex: 0,
      onclick: () => select(at),
      onkeydown: (event) => event.key === "Enter" && select(at),
    },
                      []));
    if (lines.length) select(first);
  }
  const head = html("tr", {}, headings.map((heading) => html("th", {}, heading)));
  return html("table", {class: "list"}, head, lines);
}

/** Buttons, of which one is pressed. */
function choices(names, pressed, choose) {
  return html("nav", {}, Object.entries(names).map(([key,
    name]) => html("button", {"aria-pressed": key === pressed, onclick: () => choose(key)}, name)));
}
