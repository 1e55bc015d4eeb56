const DASHES = [[], [6, 4], [1, 4]];
const CHARTS = [
  { title: "arm θ (rad)", spans: [0.2, 0.5, 1, 2, 4, 10], lines: (row) => [row.arm, row.target] },
  { title: "pendulum α (rad, 0 is upright)", spans: [0.1, 0.3, 1, Math.PI], lines: (row) => [row.pendulum], wraps: true },
  { title: "command (share of the limit)", spans: [0.2, 0.5, 1], lines: (row) => [row.command] },
];
if (MODEL.lanes.some((lane) => Object.keys(lane.learned).length)) {
  CHARTS.push({ title: "what the slow nodes have learned", spans: [0.5, 1, 2.5], lines: (row) => row.learned });
}

// The last seconds of every lane, in its colour.
function drawTraces(canvas, lanes) {
  const pen = penOf(canvas), left = 30, width = canvas.clientWidth - left - 2;
  const height = (canvas.clientHeight - 14) / CHARTS.length, begin = Math.max(lanes[0].time - KEPT_SECONDS, 0);
  const x = (time) => left + (width * (time - begin)) / KEPT_SECONDS;
  Object.assign(pen, { fillStyle: "#444c56", textAlign: "center" });
  for (let second = Math.ceil(begin); second < begin + KEPT_SECONDS - 0.3; second++) {
    pen.fillText(`${second} s`, x(second), canvas.clientHeight - 2);
  }
  CHARTS.forEach(({ title, spans, lines, wraps }, number) => {
    const sizes = lanes.flatMap((lane) => lane.history.flatMap(lines)).map(Math.abs);
    const span = spans.find((each) => sizes.every((size) => size <= each)) || spans.at(-1);
    const middle = height * (number + 0.5) + 7, reach = height / 2 - 12;
    const y = (value) => middle - reach * Math.max(-1, Math.min(value / span, 1));
    pen.textAlign = "right";
    for (const level of [-span, 0, span]) {
      stroke(pen, [[left, y(level)], [left + width, y(level)]], "#e3e6eb", 1);
      pen.fillText(+level.toFixed(1), left - 4, y(level) + 4);
    }
    pen.textAlign = "left";
    pen.fillText(title, left, y(span) - 5);
    for (const { history, colour } of lanes) {
      (history.length ? lines(history[0]) : []).forEach((_, line) => {
        let last = 0;
        pen.beginPath();
        for (const row of history) {
          const value = lines(row)[line];
          pen[wraps && Math.abs(value - last) > Math.PI ? "moveTo" : "lineTo"](x(row.time), y(value));
          last = value;
        }
        Object.assign(pen, { strokeStyle: colour, lineWidth: 1.3 });
        pen.setLineDash(DASHES[line % DASHES.length]);
        pen.stroke();
      });
    }
    pen.setLineDash([]);
  });
}
