const PUSH = 2, HARD_PUSH = 7; // rad/s
const SLOW = 0.2, LONGEST_FRAME = 0.1; // times real time; s
const DRAG = 6, GRASP = 18; // pixels that a tap may move, and within which the set-point's mark is caught
const READINGS = {
  target: (value) => `${value.toFixed(2)} rad`,
  gain: (value) => `×${value.toFixed(2)}`,
  added_delay: (value) => `${Math.round(1000 * value)} ms`,
  friction: (value) => `${(100 * value).toFixed(1)}% of limit`,
  tip_mass: (value) => `+${Math.round(100 * value)}%`,
};

const form = document.getElementById("playground"), inputs = form.elements;
const figures = Array.from(form.querySelectorAll("figure"));
const lanes = MODEL.lanes.map((given, number) => new Lane(given, number));
const scenes = lanes.map((lane, number) => new Scene(figures[number].querySelector("canvas"), lane));
const sliders = { target: 0, gain: 1, added_delay: 0, friction: 0, tip_mass: 0 };
const hand = { grip: 0, hand: 0 };
let clock = 0, otherRig = null, pointer = null;

const isOn = (button) => button.getAttribute("aria-pressed") === "true";
const toggle = (button, on = !isOn(button)) => button.setAttribute("aria-pressed", on);

function readControls() {
  for (const input of form.querySelectorAll("input[type=range]")) {
    sliders[input.name] = input.valueAsNumber;
    input.previousElementSibling.textContent = READINGS[input.name](input.valueAsNumber);
  }
  for (const lane of lanes) lane.set({ ...sliders, ...hand });
}

function reset(state) {
  if (state && !(state.length === 4 && Array.from(state).every(Number.isFinite))) {
    throw new TypeError("the state is four numbers: θ, α and their rates");
  }
  clock = 0;
  for (const lane of lanes) lane.reset(inputs.hardware.checked ? "hardware" : "ideal", otherRig, state);
  readControls();
}

function advance(seconds) {
  clock += seconds;
  for (const lane of lanes) while (lane.time + 0.999 * lane.period < clock) lane.step();
}

function push(rate) {
  for (const lane of lanes) lane.push(rate);
}

function aim(target) {
  inputs.target.value = target;
  readControls();
}

function drawAnotherRig() {
  const others = MODEL.otherRigs.filter((rig) => rig !== otherRig);
  otherRig = others[Math.floor(Math.random() * others.length)];
  reset();
}

const pushAside = (side, event) => push(side * scenes[0].rightwards * (event.shiftKey ? HARD_PUSH : PUSH));
const ACTIONS = {
  left: (event) => pushAside(-1, event),
  right: (event) => pushAside(1, event),
  pause: () => toggle(inputs.pause),
  slow: () => toggle(inputs.slow),
  restart: () => reset(),
  another: () => MODEL.otherRigs.length && drawAnotherRig(),
  lower: () => aim(sliders.target - 0.1),
  raise: () => aim(sliders.target + 0.1),
};
const KEYS = { arrowleft: "left", arrowright: "right", " ": "pause", s: "slow", r: "restart", n: "another", a: "lower", d: "raise" };

for (const button of form.querySelectorAll("button")) button.addEventListener("click", ACTIONS[button.name]);
form.addEventListener("input", readControls);
form.addEventListener("submit", (event) => event.preventDefault());
// A control that the pointer has used gives the keys back.
form.addEventListener("click", (event) => event.detail && form.focus({ preventScroll: true }));
inputs.hardware.addEventListener("change", () => {
  otherRig = null;
  reset();
});
("keys" in document.body.dataset ? document : form).addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isControls = key === " " ? event.target.matches("button, input") : key.length > 1 && event.target.type === "range";
  if (!KEYS[key] || isControls || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  ACTIONS[KEYS[key]](event);
});

for (const scene of scenes) {
  const canvas = scene.canvas, pointOf = (event) => [event.offsetX, event.offsetY];
  const letGo = () => {
    pointer = null;
    hand.grip = 0;
    readControls();
  };
  canvas.addEventListener("pointerdown", (event) => {
    const point = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
    pointer = { scene, first: point, point, isAiming: distance(point, scene.mark(sliders.target)) < GRASP };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointer) return;
    pointer.point = pointOf(event);
    if (pointer.isAiming) aim(scene.nearest(pointer.point, scene.mark, MODEL.mostTarget));
    else if (distance(pointer.point, pointer.first) > DRAG) hand.grip = 1;
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointer && !pointer.isAiming && !hand.grip) {
      const isLeft = pointer.point[0] < scene.tip(scene.lane.state[1])[0];
      push((isLeft ? 1 : -1) * scene.rightwards * (event.shiftKey ? HARD_PUSH : PUSH));
    }
    letGo();
  });
  canvas.addEventListener("pointercancel", letGo);
}

function draw() {
  for (const scene of scenes) {
    scene.draw(sliders.target, sliders.tip_mass, hand.grip && pointer.scene === scene && pointer.point);
  }
  const status = form.querySelector(".status");
  const text = lanes.filter((lane) => lane.status).map((lane) => `${lane.name}. ${lane.status}`).join("\n");
  if (status.textContent !== text) status.textContent = text;
  drawTraces(form.querySelector(".traces"), lanes);
}

function frame(now, before = now) {
  if (hand.grip) {
    hand.hand = pointer.scene.nearest(pointer.point, pointer.scene.tip, Math.PI);
    readControls();
  }
  if (!isOn(inputs.pause)) advance(Math.min((now - before) / 1000, LONGEST_FRAME) * (isOn(inputs.slow) ? SLOW : 1));
  draw();
  requestAnimationFrame((next) => frame(next, now));
}

// For scripts. The state and the periods are the first controller's.
window.pendulum = {
  pause: () => toggle(inputs.pause, true),
  resume: () => toggle(inputs.pause, false),
  reset,
  push,
  step(periods = 1) {
    clock = lanes[0].time;
    advance(periods * lanes[0].period);
  },
  get state() { return lanes[0].state; },
  get states() { return lanes.map((lane) => lane.state); },
  get time() { return lanes[0].time; },
};

lanes.forEach((lane, number) => (figures[number].style.color = lane.colour));
reset();
requestAnimationFrame(frame);
