
const PATH_SECONDS = 5; // from one end to the other
const MODE_SECONDS = 1.5;

const byId = (id) => document.getElementById(id);
const scene = JSON.parse(byId("scene").textContent);
const frames = scene.curves.flatMap((curve) => curve.frames);

function viewOn(canvas, geometries) {
  const reach = geometries.flat().reduce((most, atom) => Math.max(most, Math.hypot(...atom)), 0);
  return new MoleculeView(canvas, scene.symbols, scene.radii, reach);
}

const pathView = viewOn(byId("path"), frames.map((frame) => frame.positions));
const chart = new Chart(byId("chart"), scene, frames, pick);
const modeViews = scene.modes.map((mode, index) => {
  const figure = byId("mode").content.firstElementChild.cloneNode(true);
  const step = scene.modes.length > 1 ? ` of step ${index + 1}` : "";
  figure.querySelector("figcaption").textContent = `Imaginary mode${step}, ${mode.frequency}i cm⁻¹`;
  return viewOn(byId("modes").appendChild(figure).querySelector("canvas"), [mode.positions]);
});

let playing = false;
let seconds = 0; // of animation so far

function showFrame(index) {
  const frame = frames[index];
  pathView.show(frame.positions, frame.bonds);
  chart.mark(frame);
  byId("position").value = index;
  byId("readout").value = [frame.energy, frame.uncertainty].map((v) => v.toFixed(scene.decimals)).join(" ± ");
}

function showModes(phase) {
  scene.modes.forEach(({ positions, swing, bonds, changing }, index) => {
    const moved = positions.map((atom, i) => atom.map((v, axis) => v + phase * swing[i][axis]));
    modeViews[index].show(moved, bonds, changing);
  });
}

function setPlaying(value) {
  playing = value;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function pick(index) {
  setPlaying(false);
  seconds = (PATH_SECONDS * index) / Math.max(frames.length - 1, 1);
  showFrame(index);
}

function animate(before, now) {
  if (playing) {
    seconds += Math.max(now - before, 0) / 1000;
    const progress = 1 - Math.abs(((seconds / PATH_SECONDS) % 2) - 1); // there and back
    showFrame(Math.round(progress * (frames.length - 1)));
    showModes(Math.sin((2 * Math.PI * seconds) / MODE_SECONDS));
  }
  requestAnimationFrame((next) => animate(now, next));
}

byId("position").max = frames.length - 1;
byId("position").addEventListener("input", (event) => pick(event.target.valueAsNumber));
byId("play").addEventListener("click", () => setPlaying(!playing));
pick(scene.curves[0].saddle ?? 0);
showModes(0);
setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
animate(performance.now(), performance.now());
