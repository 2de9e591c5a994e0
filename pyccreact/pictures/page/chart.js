
/** Round values that span a range in about five steps. */
function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = [1, 2, 5, 10].map((m) => m * power).find((size) => (high - low) / size <= 7);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, n) => Number(((first + n) * step).toPrecision(10)));
}

/** The map from some values, with a margin, to a span of pixels. */
function axis(values, margin, from, to) {
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const pad = margin * (most - least) || 0.5;
  const [low, high] = [least - pad, most + pad];
  return { ticks: ticks(low, high), at: (v) => from + ((to - from) * (v - low)) / (high - low) };
}

/** The energy profile in an SVG element, with a marker on the structure being shown. */
class Chart {
  constructor(svg, scene, frames, onPick) {
    this.svg = svg;
    const heights = frames.flatMap((frame) => [-1, 1].map((s) => frame.energy + s * frame.uncertainty));
    this.x = axis(frames.map((frame) => frame.x), 0.03, 60, 510);
    this.y = axis([...heights, ...Object.values(scene.levels)], 0.1, 350, 5);
    this.drawAxes(scene);
    for (const curve of scene.curves) this.drawCurve(curve, scene.decimals);
    this.marker = this.add("circle", { class: "marker", r: 7 });
    svg.addEventListener("click", (event) => {
      const x = ((event.clientX - svg.getBoundingClientRect().left) * 520) / svg.clientWidth;
      const gaps = frames.map((frame) => Math.abs(this.x.at(frame.x) - x));
      onPick(gaps.indexOf(Math.min(...gaps)));
    });
  }

  add(tag, attributes, text = "") {
    const element = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return this.svg.appendChild(element);
  }

  label(x, y, anchor, text, others = {}) {
    this.add("text", { x, y, "text-anchor": anchor, ...others }, text);
  }

  drawAxes(scene) {
    for (const tick of this.y.ticks) {
      const y = this.y.at(tick);
      this.add("line", { class: "grid", x1: 60, x2: 510, y1: y, y2: y });
      this.label(54, y + 4, "end", tick);
    }
    for (const tick of this.x.ticks) {
      const x = this.x.at(tick);
      this.add("line", { class: "grid", x1: x, x2: x, y1: 5, y2: 354 });
      this.label(x, 369, "middle", tick);
    }
    this.label(285, 393, "middle", scene.xLabel);
    this.label(-178, 13, "middle", scene.yLabel, { transform: "rotate(-90)" });
    for (const [end, energy] of Object.entries(scene.levels)) {
      const [x1, x2] = end === "reactant" ? [60, 180] : [390, 510];
      const y = this.y.at(energy);
      this.add("line", { class: "level", x1, x2, y1: y, y2: y });
      this.label((x1 + x2) / 2, y + 16, "middle", `${end} as given`);
    }
  }

  drawCurve({ frames, saddle }, decimals) {
    const place = (frame, side) => [this.x.at(frame.x), this.y.at(frame.energy + side * frame.uncertainty)];
    const line = (side) => frames.map((frame) => place(frame, side));
    this.add("polygon", { class: "band", points: [...line(1), ...line(-1).reverse()].join(" ") });
    this.add("polyline", { class: "curve", points: line(0).join(" ") });
    frames.forEach((frame, index) => {
      const [cx, cy] = place(frame, 0);
      const r = index === saddle || !frame.trusted ? 4.5 : 2;
      const dot = this.add("circle", { class: frame.trusted ? "point" : "untrusted", cx, cy, r });
      if (!frame.trusted) dot.appendChild(this.add("title", {}, "not trusted"));
    });
    if (saddle === null) return;
    const [x, y] = place(frames[saddle], 1);
    this.label(x, y - 10, "middle", `‡ ${frames[saddle].energy.toFixed(decimals)}`);
  }

  mark(frame) {
    this.marker.setAttribute("cx", this.x.at(frame.x));
    this.marker.setAttribute("cy", this.y.at(frame.energy));
  }
}
