const ROW = MODEL.rows;
const KEPT_SECONDS = 8;
const COLOURS = ["#1d2228", "#00795a", "#a8488a", "#b58a00", "#2aa3c9", "#b3261e"];

// One controller on a pendulum of its own.
class Lane {
  constructor(given, number) {
    Object.assign(this, given);
    this.colour = COLOURS[number];
    this.rows = new Float64Array(MODEL.size);
  }

  reset(modeName, otherRig, state) {
    const isOnAnother = otherRig && this.modes.family;
    this.mode = isOnAnother ? this.modes.family : this.modes[modeName];
    this.rig = isOnAnother ? otherRig : this.mode.rig;
    this.rows.fill(0);
    this.rows.set(this.rig.world, ROW.A);
    this.rows.set(state || this.start, ROW.theta);
    this.steps = 0;
    this.history = [];
  }

  get state() {
    return Array.from(this.rows.subarray(ROW.theta, ROW.theta + 4));
  }

  get time() {
    return this.steps * this.period;
  }

  get status() {
    const fault = this.rows[ROW.fault];
    if (!this.state.every(Number.isFinite)) return "The simulation diverged. Press Reset.";
    return fault ? `The guard stopped it: ${MODEL.faults[fault - 1]}. Press Reset.` : this.rig.text;
  }

  set(values) {
    for (const name in values) this.rows[ROW[name]] = values[name];
  }

  push(rate) {
    this.rows[ROW.push] = rate;
    PROGRAMS[this.mode.push](this.rows);
  }

  step() {
    const rows = this.rows;
    PROGRAMS[this.mode.sense](rows);
    PROGRAMS[this.mode.control](rows);
    this.history.push({
      time: this.time,
      arm: rows[ROW.theta],
      pendulum: Math.atan2(Math.sin(rows[ROW.alpha]), Math.cos(rows[ROW.alpha])),
      target: rows[ROW.target],
      command: rows[ROW.command] / this.mode.limit,
      learned: Object.values(this.learned).map((row) => rows[row]),
    });
    if (this.history.length > KEPT_SECONDS / this.period) this.history.shift();
    PROGRAMS[this.mode.move](rows);
    this.steps += 1;
  }
}
