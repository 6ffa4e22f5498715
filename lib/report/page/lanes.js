// Events on lanes, on a canvas that zooms and pans. A frame draws at most one event a pixel, so its
// cost does not grow with the trace.

const GUTTER = 92, AXIS = 20;

/** The first of the events that ends at `time` or later. */
function eventAt(events, time) {
  let low = 0, high = events.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (events[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The stretch of time that some views show together. */
class Span {
  views = [];

  constructor(end) {
    this.end = end || 1;
    this.set(0, this.end);
  }

  set(from, length) {
    this.length = Math.min(Math.max(length, 1e-3), this.end);
    this.from = Math.min(Math.max(from, 0), this.end - this.length);
    for (const view of this.views) view.redraw();
  }

  zoom(factor, share) {
    this.set(this.from + this.length * share * (1 - factor), this.length * factor);
  }
}

class LaneView {
  /** `look` has colour(event) and describe(event), and may have pick(event) and overlay(view). */
  constructor(lanes, span, look) {
    Object.assign(this, {lanes, span, look, canvas: html("canvas", {tabindex: 0})});
    this.element = box("fill", this.canvas);
    this.pen = this.canvas.getContext("2d");
    span.views.push(this);
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.#listen();
  }

  x(time) {
    const x = GUTTER + ((time - this.span.from) / this.span.length) * (this.width - GUTTER);
    return Math.min(Math.max(x, -1e6), 1e6);
  }

  timeAt(x) { return this.span.from + ((x - GUTTER) / (this.width - GUTTER)) * this.span.length; }

  y(lane) { return AXIS + lane.index * this.pitch; }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const {pen, canvas} = this, {clientWidth, clientHeight} = this.element;
    if (clientWidth <= GUTTER) return;
    this.width = clientWidth;
    this.pitch = Math.min(28, (clientHeight - AXIS) / this.lanes.length);
    canvas.width = clientWidth * devicePixelRatio;
    canvas.height = clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "10px sans-serif";
    pen.textBaseline = "middle";
    this.#drawAxis(clientHeight);
    pen.beginPath();
    pen.rect(GUTTER, AXIS, clientWidth, clientHeight);
    pen.clip();
    for (const lane of this.lanes) this.#drawLane(lane);
    this.look.overlay?.(this);
  }

  #drawAxis(height) {
    const {pen, span} = this, rough = (span.length * 110) / (this.width - GUTTER);
    const decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
    const [scale, unit] = step >= 1e3 ? [1e3, "ms"] : [1, "µs"];
    for (let n = Math.ceil(span.from / step); n * step < span.from + span.length; n++) {
      pen.fillStyle = "#e6eaef";
      pen.fillRect(this.x(n * step), 4, 1, height);
      pen.fillStyle = "#566273";
      pen.fillText(`${+ ((n * step) / scale).toPrecision(10)} ${unit}`, this.x(n * step) + 4, 10);
    }
    pen.fillStyle = "#566273";
    for (const lane of this.lanes)
      if (lane.index % Math.ceil(11 / this.pitch) === 0)
        pen.fillText(lane.name, 8, this.y(lane) + this.pitch / 2, GUTTER - 12);
  }

  #drawLane(lane) {
    const {pen} = this, {events} = lane, top = this.y(lane);
    for (let at = eventAt(events, this.span.from); at < events.length;) {
      const event = events[at], left = Math.max(this.x(event.ts), GUTTER);
      if (left > this.width) break;
      const width = Math.max(Math.min(this.x(event.end), this.width) - left, 1);
      pen.fillStyle = this.look.colour(event);
      pen.fillRect(left, top, width > 3 ? width - 0.7 : width, Math.max(this.pitch - 1, 1));
      if (width > 40 && this.pitch > 11) {
        pen.fillStyle = "#10161e";
        pen.fillText(event.name.slice(0, width / 6.5), left + 3, top + this.pitch / 2);
      }
      at = Math.max(at + 1, eventAt(events, this.timeAt(left + width)));
    }
  }

  #under({offsetX, offsetY}) {
    const events = this.lanes[Math.floor((offsetY - AXIS) / this.pitch)]?.events ?? [];
    const near =
        [0, 2].map((slack) => [events[eventAt(events, this.timeAt(offsetX - slack))], slack]);
    return near.find(([event, slack]) => event?.ts <= this.timeAt(offsetX + slack))?.[0];
  }

  #listen() {
    const {canvas, span} = this;
    const pan = (pixels) =>
        span.set(span.from + (pixels / (this.width - GUTTER)) * span.length, span.length);
    const keys = {
      w: () => span.zoom(0.7, 0.5),
      s: () => span.zoom(1 / 0.7, 0.5),
      a: () => pan(-80),
      d: () => pan(80)
    };
    let dragged = 0;
    canvas.onkeydown = (key) => keys[key.key]?.();
    canvas.ondblclick = () => span.set(0, span.end);
    canvas.onwheel = (wheel) => {
      wheel.preventDefault();
      pan(wheel.deltaX);
      span.zoom(1.002 ** wheel.deltaY, Math.max(wheel.offsetX - GUTTER, 0) / (this.width - GUTTER));
    };
    canvas.onpointerdown = () => (dragged = 0);
    canvas.onpointermove = (pointer) => {
      const event = this.#under(pointer);
      canvas.title = event ? this.look.describe(event) : "";
      if (!pointer.buttons) return;
      dragged += Math.abs(pointer.movementX);
      pan(-pointer.movementX);
    };
    canvas.onclick = (click) => dragged < 4 && this.look.pick?.(this.#under(click));
  }
}
