// The charts. All points of one kind are one path, which keeps 20,000 of them quick.

const FRAME = { width: 380, height: 240, left: 58, right: 368, top: 10, bottom: 204 };

function linearTicks(low, high) {
  const rough = (high - low) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough), ticks = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) ticks.push(count * step);
  return ticks;
}

function logTicks(low, high) {
  const ticks = [], factors = high / low > 100 ? [1] : [1, 2, 5];
  for (let power = 10 ** Math.floor(Math.log10(low)); power <= high; power *= 10)
    ticks.push(...factors.map((factor) => factor * power).filter((tick) => low <= tick && tick <= high));
  return ticks.length > 2 ? ticks : linearTicks(low, high);
}

function axis({ low, high, log, label, format }, from, to) {
  const warp = log ? Math.log : (value) => value;
  const place = (value) => from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low));
  return { place, label, format: format || rounded, ticks: (log ? logTicks : linearTicks)(low, high) };
}

// Each series has a kind, points, and either `line` or the size of its dots.
function chart(title, across, up, series) {
  const x = axis(across, FRAME.left, FRAME.right), y = axis(up, FRAME.bottom, FRAME.top);
  const at = ([first, second]) => `${x.place(first).toFixed(1)} ${y.place(second).toFixed(1)}`;
  const path = ({ kind, points, line, size }) =>
    line ? svg("path", { class: `line ${kind}`, d: `M${points.map(at).join("L")}` })
      : svg("path", { class: `dots ${kind}`, style: `stroke-width: ${size}`, d: [...new Set(points.map((point) => `M${at(point)}h0`))].join("") });
  return svg("svg", { viewBox: `0 0 ${FRAME.width} ${FRAME.height}`, role: "img", "aria-label": title },
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${FRAME.left} ${y.place(tick)}H${FRAME.right}` }),
      svg("text", { x: FRAME.left - 6, y: y.place(tick) + 4, "text-anchor": "end" }, y.format(tick)),
    ]),
    x.ticks.map((tick) => svg("text", { x: x.place(tick), y: FRAME.bottom + 16, "text-anchor": "middle" }, x.format(tick))),
    svg("text", { x: (FRAME.left + FRAME.right) / 2, y: FRAME.height - 4, "text-anchor": "middle" }, x.label),
    series.filter((one) => one.points.length).map(path));
}

const legend = (...kinds) => kinds.map((kind) => html("span", { class: kind }, ` ● ${kind} `));

function timeAxis(passed) {
  const sorted = passed.map((variant) => variant.time).sort((a, b) => a - b);
  return { low: sorted[0] / 1.08, high: sorted[sorted.length - 1] * 1.08, log: true, format: duration };
}

function marked(passed, point, plainSize = 3) {
  const where = (test) => passed.map((variant, index) => test(variant) && point(variant, index)).filter(Boolean);
  return [
    { kind: "plain", size: plainSize, points: where(() => true) },
    { kind: "tie", size: 6, points: where((variant) => variant.mark === "tie") },
    { kind: "baseline", size: 12, points: where((variant) => variant.isBaseline) },
    { kind: "winner", size: 9, points: where((variant) => variant.mark === "winner") },
  ];
}

function timesChart(passed) {
  const ranked = [...passed].sort((a, b) => a.time - b.time);
  return [html("h2", {}, "Every variant's time"), note(legend("winner", "tie", "baseline")),
    chart("Times by rank", { low: 0, high: Math.max(4, ranked.length + 1), label: "variants, fastest first" },
      timeAxis(passed), marked(ranked, (variant, index) => [index + 1, variant.time]))];
}

function progressChart(passed) {
  const timed = passed[passed.length - 1].found > 0, when = (variant) => (timed ? variant.found : variant.order);
  const end = passed.reduce((latest, variant) => Math.max(latest, when(variant)), 0), steps = [];
  let best = Infinity;
  for (const variant of [...passed].sort((a, b) => when(a) - when(b))) {
    if (variant.time >= best) continue;
    if (steps.length) steps.push([when(variant), best]);
    best = variant.time;
    steps.push([when(variant), best]);
  }
  return [html("h2", {}, "Best so far"), note("Each dot is a variant, as its result came in."),
    chart("Best time so far", { low: 0, high: end * 1.03, label: timed ? "seconds" : "variants tried" }, timeAxis(passed), [
      { kind: "plain", size: 3, points: passed.map((variant) => [when(variant), variant.time]) },
      { kind: "winner", line: true, points: [...steps, [end, best]] },
    ])];
}

// A baseline that is far behind would squeeze the others into one dot, so it is left out.
function energyChart(passed) {
  const measured = passed.filter((variant) => variant.steady?.energy);
  if (!measured.length) return [];
  const least = Math.min(...measured.map((variant) => variant.time));
  const shown = measured.filter((variant) => variant.time < 2 * least || variant.mark === "winner");
  const range = (values) => ({ low: Math.min(...values) / 1.01, high: Math.max(...values) * 1.01 });
  return [html("h2", {}, "Time against energy"),
    note(`The finalists under steady load, for one launch.${shown.length < measured.length ? " Those far behind are only in the table." : ""}`),
    chart("Time against energy", { ...range(shown.map((variant) => variant.time)), label: "time", format: duration },
      { ...range(shown.map((variant) => variant.steady.energy)), format: energy },
      marked(shown, (variant) => [variant.time, variant.steady.energy], 5))];
}

// With only one kind of work stated, the roof is one number, and the chart shows how near each variant comes.
function singleRoof(passed, work, roof, unit, name) {
  const rate = (variant) => work / variant.time / 1e3, ranked = [...passed].sort((a, b) => b.time - a.time);
  const top = Math.max(roof, rate(ranked[ranked.length - 1])), count = Math.max(4, ranked.length + 1);
  return [note(`${unit} of each variant. The line is ${name}, at ${roof.toFixed(0)} ${unit}.`),
    chart("Rates under the roof", { low: 0, high: count, label: "variants, slowest first" }, { low: 0, high: 1.06 * top }, [
      { kind: "plain", line: true, points: [[0, roof], [count, roof]] },
      ...marked(ranked, (variant, index) => [index + 1, rate(variant)]),
    ])];
}

function bothRoofs(run, passed, bandwidth, peak) {
  const intensity = run.work_flops / run.work_bytes, ridge = peak / bandwidth;
  const rate = (variant) => run.work_flops / variant.time / 1e3;
  const low = Math.min(intensity, ridge) / 8, high = Math.max(intensity, ridge) * 4;
  const slowest = passed.reduce((least, variant) => Math.min(least, rate(variant)), low * bandwidth);
  const fastest = passed.reduce((most, variant) => Math.max(most, rate(variant)), peak);
  return [note(`GFLOP/s of each variant. The line is the limit set by ${bandwidth.toFixed(0)} GB/s and the ${run.peak_text} of ${peak.toFixed(0)} GFLOP/s.`),
    chart("Roofline", { low, high, log: true, label: "FLOPs per byte" }, { low: slowest / 1.3, high: fastest * 1.3, log: true }, [
      { kind: "plain", line: true, points: [[low, low * bandwidth], [ridge, peak], [high, peak]] },
      ...marked(passed, (variant) => [intensity, rate(variant)]),
    ])];
}

function rooflineChart(run, passed) {
  const bandwidth = run.work_bytes && run.copy_gb_per_s, peak = run.work_flops && run.peak_gflop_per_s;
  if (bandwidth && peak) return bothRoofs(run, passed, bandwidth, peak);
  if (bandwidth) return singleRoof(passed, run.work_bytes, bandwidth, "GB/s", "a device copy");
  if (peak) return singleRoof(passed, run.work_flops, peak, "GFLOP/s", `the measured ${run.peak_text}`);
  return note("To compare the variants with the GPU's limits, add work: {bytes, flops} to the space file and tune again.");
}

const roofline = (run, passed) => [html("h2", {}, "Roofline"), rooflineChart(run, passed)];
