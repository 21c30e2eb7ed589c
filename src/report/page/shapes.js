// One space on one GPU, across the shapes that it was tuned at.

const COLOURS = 6, WINNERS_SHOWN = 24;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 }).format;

function shapesOf(run) {
  const names = (one) => `${Object.keys(one.problem)} ${one.parameters}`;
  return data.runs.filter((other) => other.best && other.space === run.space && other.space_file === run.space_file &&
    sameGpu(other, run) && other.mode === run.mode && !other.alignments && names(other) === names(run));
}

// Each shape's times by variant. Few variants run under steady load, so for those the search's time counts.
const timesAt = new Map();
function timesOf(run) {
  if (!timesAt.has(run)) {
    const passed = variantsOf(run).filter((variant) => variant.time);
    const times = new Map(passed.map((variant) => [nameOf(run, variant), variant.steady?.searchTime ?? variant.time]));
    const winner = nameOf(run, passed.find((variant) => variant.mark === "winner"));
    timesAt.set(run, { times, winner, best: [...times.values()].reduce((a, b) => Math.min(a, b)) });
  }
  return timesAt.get(run);
}

const nameOf = (run, variant) => run.parameters.map((name, i) => `${name}=${variant.values[i]}`).join(" ");

// Those with the most wins come first.
function winnersAmong(shapes) {
  const wins = new Map();
  for (const shape of shapes) wins.set(timesOf(shape).winner, [...(wins.get(timesOf(shape).winner) ?? []), shape]);
  return [...wins].map(([name, where]) => ({ name, where })).sort((a, b) => b.where.length - a.where.length);
}

function speedOf(shapes) {
  if (shapes.every((shape) => shape.work_flops)) return { unit: "GFLOP/s", of: (shape, us) => shape.work_flops / us / 1e3 };
  if (shapes.every((shape) => shape.work_bytes)) return { unit: "GB/s", of: (shape, us) => shape.work_bytes / us / 1e3 };
  return { unit: "Time", of: (shape, us) => us, isTime: true };
}

// Along one size: the shapes that differ from the run in nothing else; or, if there are none, all as dots.
function speedChart(run, shapes, size) {
  const inLine = shapes.filter((shape) => Object.keys(run.problem).every((name) => name === size || shape.problem[name] === run.problem[name]));
  const isLine = inLine.length > 1, shown = [...(isLine ? inLine : shapes)].sort((a, b) => a.problem[size] - b.problem[size]);
  const speed = speedOf(shown), winners = winnersAmong(shown);
  const point = (shape, name) => timesOf(shape).times.has(name) && [shape.problem[size], speed.of(shape, timesOf(shape).times.get(name))];
  const kindAt = (index) => (index < COLOURS ? `colour${index}` : "plain");
  const series = winners.flatMap(({ name, where }, index) => [
    { kind: kindAt(index), line: true, points: isLine && index < COLOURS ? shown.map((shape) => point(shape, name)).filter(Boolean) : [] },
    { kind: kindAt(index), size: 9, points: where.map((shape) => point(shape, name)) }]);
  const values = series.flatMap((one) => one.points.map(([, value]) => value)), top = Math.max(...values);
  const low = shown[0].problem[size], high = shown[shown.length - 1].problem[size];
  const range = low > 0 ? { low: low / 1.2, high: high * 1.2, log: true } : { low: low - 1, high: high + 1 };
  return html("div", {}, html("h3", {}, `${speed.unit} against ${size}`),
    chart(`${speed.unit} against ${size}`, { ...range, label: size, format: compact },
      speed.isTime ? { low: Math.min(...values) / 1.2, high: top * 1.2, log: true, format: duration } : { low: 0, high: 1.06 * top }, series),
    winners.slice(0, COLOURS).map(({ name }, index) => html("p", { class: `key ${kindAt(index)}` }, `● ${name}`)));
}

function lossCell(shape, name) {
  const { times, best, winner } = timesOf(shape), loss = times.get(name) / best - 1;
  const kind = (name === winner && "winner") || (loss < 0.05 && "tie") || (loss >= 0.05 && "plain") || "untimed";
  return html("span", { class: `cell ${kind}`, title: `${settings(shape.problem)}: ${times.has(name) ? `${percent(loss)} behind the best` : "not timed"}` });
}

function winsTable(shapes) {
  const winners = winnersAmong(shapes), left = winners.length - WINNERS_SHOWN;
  const varies = Object.keys(shapes[0].problem).filter((name) => shapes.some((shape) => shape.problem[name] !== shapes[0].problem[name]));
  const label = (shape) => varies.map((name) => `${name}=${shape.problem[name]}`).join(" ");
  const row = ({ name, where }) => [name, html("span", { class: "strip" }, shapes.map((shape) => lossCell(shape, name))), where.map(label).join("; ")];
  return [html("h2", {}, "Where each variant wins"),
    note("A mark for each shape:", ...[["winner", "it wins"], ["tie", "within 5%"], ["plain", "further behind"]].map(([kind, text]) =>
      html("span", { class: kind }, ` ■ ${text} `)), " and blank where it was not timed."),
    table(["variant", "at each shape", "wins at"], winners.slice(0, WINNERS_SHOWN).map(row)),
    left > 0 && note(`and ${left} more that win at as few shapes`)];
}

function shapeSection(run) {
  const shapes = shapesOf(run);
  if (shapes.length < 2) return [];
  const sizes = Object.keys(run.problem).filter((name) => shapes.every((shape) => typeof shape.problem[name] === "number") &&
    shapes.some((shape) => shape.problem[name] !== shapes[0].problem[name]));
  return [sizes.length > 0 && [html("h2", {}, "Speed against shape"), note("A dot is the winner at a shape, and its line shows it at the others."),
    html("div", { class: "charts" }, sizes.map((size) => speedChart(run, shapes, size)))], winsTable(shapes)];
}
