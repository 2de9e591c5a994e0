"use strict";

const COLOURS = { H: "#ffffff", C: "#5b6168", N: "#2f5fe0", O: "#e0342f" };

/** Balls and sticks on a canvas, in a view that the user can turn. Lengths are in Å. */
class MoleculeView {
  /** `reach` is the distance from the origin to the farthest atom that will be shown. */
  constructor(canvas, symbols, radii, reach) {
    Object.assign(this, { canvas, symbols, radii, reach, yaw: 0.25, pitch: 0.25 });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons) this.turn(event.movementX / 100, event.movementY / 100);
    });
    canvas.addEventListener("keydown", (event) => {
      const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
      if (!(event.key in steps)) return;
      event.preventDefault();
      this.turn(...steps[event.key].map((step) => step * 0.15));
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  turn(yaw, pitch) {
    this.yaw += yaw;
    this.pitch += pitch;
    this.draw();
  }

  show(positions, bonds, dashed = []) {
    Object.assign(this, { positions, bonds, dashed });
    this.draw();
  }

  /** To the canvas, whose y points down, with the depth towards the viewer. */
  project([x, y, z]) {
    const right = x * Math.cos(this.yaw) + z * Math.sin(this.yaw);
    const near = z * Math.cos(this.yaw) - x * Math.sin(this.yaw);
    const up = y * Math.cos(this.pitch) - near * Math.sin(this.pitch);
    return [right, -up, y * Math.sin(this.pitch) + near * Math.cos(this.pitch)];
  }

  draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.translate(canvas.width / 2, canvas.height / 2);
    this.scale = canvas.height / (2 * Math.max(this.reach + 0.5, 2));
    const points = this.positions.map((position) => this.project(position));
    const stick = (dashed) => ([i, j]) => [
      (points[i][2] + points[j][2]) / 2,
      () => this.drawBond(pen, points, i, j, dashed),
    ];
    const parts = [
      ...points.map((point, atom) => [point[2], () => this.drawAtom(pen, point, atom)]),
      ...this.bonds.map(stick(false)),
      ...this.dashed.map(stick(true)),
    ];
    for (const [, paint] of parts.sort((a, b) => a[0] - b[0])) paint();
  }

  radius(atom) {
    return 0.14 + 0.28 * this.radii[atom];
  }

  drawAtom(pen, point, atom) {
    const [x, y, radius] = [point[0], point[1], this.radius(atom)].map((v) => v * this.scale);
    const symbol = this.symbols[atom];
    const shine = pen.createRadialGradient(x - radius / 2, y - radius / 2, 0, x, y, 1.3 * radius);
    shine.addColorStop(0, "#ffffff99");
    shine.addColorStop(0.6, "#ffffff00");
    shine.addColorStop(1, "#00000055");
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    for (pen.fillStyle of [COLOURS[symbol] ?? "#b0729a", shine]) pen.fill();
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: "#30343a", lineWidth: devicePixelRatio });
    pen.stroke();
    if (radius < 7 * devicePixelRatio) return;
    Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
    pen.font = `${Math.min(0.8 * radius, 13 * devicePixelRatio)}px system-ui, sans-serif`;
    pen.fillStyle = symbol === "H" ? "#1b1f24" : "#ffffff";
    pen.fillText(symbol + atom, x, y, 1.8 * radius);
  }

  /** From the surface of one ball to that of the other. */
  drawBond(pen, points, i, j, dashed) {
    const along = points[j].map((value, axis) => value - points[i][axis]);
    const length = Math.hypot(...along);
    pen.beginPath();
    for (const part of [(0.9 * this.radius(i)) / length, 1 - (0.9 * this.radius(j)) / length]) {
      pen.lineTo(...[0, 1].map((axis) => (points[i][axis] + part * along[axis]) * this.scale));
    }
    pen.setLineDash(dashed ? [0.1 * this.scale, 0.08 * this.scale] : []);
    pen.strokeStyle = dashed ? "#d98200" : "#8b929b";
    pen.lineWidth = (dashed ? 0.07 : 0.12) * this.scale;
    pen.stroke();
  }
}
