const ARM_COLOUR = "#0072b2", PENDULUM_COLOUR = "#d55e00", TARGET_COLOUR = "#00a070", FAINT = "#cfd4dc";
const ELEVATION = 0.38; // rad

// A pen in CSS pixels, on a cleared canvas that is as sharp as the screen.
function penOf(canvas) {
  const scale = window.devicePixelRatio, width = canvas.clientWidth, height = canvas.clientHeight;
  const [across, down] = [Math.round(scale * width), Math.round(scale * height)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", font: "12px system-ui, sans-serif" });
  return pen;
}

function stroke(pen, points, colour, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

const range = (count, from, to) => Array.from({ length: count }, (_, i) => from + ((to - from) * i) / (count - 1));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// A rig from the front and a little above. The arm's zero points at the viewer, and a positive angle is to the right.
class Scene {
  constructor(canvas, lane) {
    Object.assign(this, { canvas, lane });
  }

  get scale() {
    const { arm, rod } = this.lane.rig;
    return 0.46 * Math.min(this.canvas.clientWidth / Math.hypot(arm, rod), this.canvas.clientHeight / (rod + 0.45 * arm));
  }

  project(towards, right, up) {
    const rise = up * Math.cos(ELEVATION) - towards * Math.sin(ELEVATION);
    return [this.canvas.clientWidth / 2 + this.scale * right, this.canvas.clientHeight / 2 - this.scale * rise];
  }

  around(angle, reach = 1) {
    const radius = reach * this.lane.rig.arm;
    return this.project(radius * Math.cos(angle), radius * Math.sin(angle), 0);
  }

  tip(alpha) {
    const { arm, rod } = this.lane.rig, theta = this.lane.state[0], back = rod * Math.sin(alpha);
    const [c, s] = [Math.cos(theta), Math.sin(theta)];
    return this.project(arm * c + back * s, arm * s - back * c, rod * Math.cos(alpha));
  }

  mark(target) {
    return this.around(target, 1.3);
  }

  // The angle at which `place` comes nearest to a point.
  nearest(point, place, limit) {
    const gap = (angle) => distance(place.call(this, angle), point);
    return range(361, -limit, limit).reduce((best, angle) => (gap(angle) < gap(best) ? angle : best));
  }

  // The sign of the push that moves the tip to the right.
  get rightwards() {
    const alpha = this.lane.state[1];
    return this.tip(alpha + 0.01)[0] < this.tip(alpha)[0] ? -1 : 1;
  }

  draw(target, tipMass, pointer) {
    const pen = penOf(this.canvas), [theta, alpha] = this.lane.state, stop = this.lane.mode.stop;
    const dot = (point, colour, size) => stroke(pen, [point, [point[0] + 0.01, point[1]]], colour, size);
    const hub = this.project(0, 0, 0), pivot = this.around(theta), tip = this.tip(alpha);
    stroke(pen, range(61, -(stop || Math.PI), stop || Math.PI).map((angle) => this.around(angle)), FAINT, 2);
    for (const end of stop ? [-stop, stop] : []) stroke(pen, [this.around(end, 0.88), this.around(end, 1.12)], "#555", 4);
    const rod = () => {
      stroke(pen, [pivot, tip], PENDULUM_COLOUR, 7);
      dot(tip, PENDULUM_COLOUR, 7 + 17 * Math.cbrt(tipMass));
      dot(pivot, "#fff", 3);
    };
    const isBehind = Math.cos(theta) < 0;
    if (isBehind) rod();
    stroke(pen, [hub, this.project(0, 0, -this.lane.rig.rod)], FAINT, 14);
    stroke(pen, [hub, this.mark(target)], TARGET_COLOUR, 1);
    dot(this.mark(target), TARGET_COLOUR, 14);
    stroke(pen, [hub, pivot], ARM_COLOUR, 7);
    dot(hub, ARM_COLOUR, 16);
    if (!isBehind) rod();
    if (pointer) stroke(pen, [tip, pointer], "#555", 1.5);
  }
}
