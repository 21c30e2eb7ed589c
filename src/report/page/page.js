// The sections, for the run or the program chosen at the top.

const LEVELS_SHOWN = 12;
const data = JSON.parse(document.getElementById("data").textContent);
const sameProblem = (a, b) => a.space === b.space && settings(a.problem) === settings(b.problem);
const sameGpu = (a, b) => a.device.name === b.device.name;

// A title names the mode only where two runs would otherwise have the same title.
function titleOf(run) {
  const hasSeveralModes = data.runs.some((other) => other.mode !== run.mode && sameGpu(other, run) && sameProblem(other, run));
  const mode = hasSeveralModes && run.mode && run.mode_text;
  return [`${run.space} on ${run.device.name}`, settings(run.problem), mode].filter(Boolean).join(", ");
}

function verdict(run, passed) {
  const figure = (value, label, kind = "") => html("div", {}, html("b", { class: kind }, value), label);
  const ties = run.ties.length;
  return [html("h1", {}, titleOf(run)), note(run.conditions),
    html("div", { class: "figures" },
      run.best && figure(duration(run.best.time_us), "the winner", "winner"),
      run.speedup && figure(duration(run.baseline.time_us), "the baseline", "baseline"),
      run.speedup && (run.speedup !== 1 ? figure(times(run.speedup), "speed-up") : figure("none", "speed-up: the baseline wins")),
      run.best?.energy_mj && figure(energy(run.best.energy_mj), `a launch, at ${whole(run.best.watts)} W`),
      run.fraction_of_limit && figure(percent(run.fraction_of_limit), "of the GPU's measured limit"),
      figure(`${passed.length} of ${run.rows.length}`, run.foreign ? "variants ran" : "variants passed")),
    run.best ? html("p", { class: "settings" }, settings(run.best.parameters))
      : html("p", { class: "bad" }, run.finished ? "No variant passed." : "There is no winner yet: tuning again finishes this run."),
    ties > 0 && note(`${ties} other ${ties > 1 ? "variants are" : "variant is"} tied with the winner.`),
    run.warnings.map((warning) => html("p", { class: "bad" }, warning))];
}

function effects(run) {
  const card = (effect) => {
    const shown = effect.values.slice(0, LEVELS_SHOWN), left = effect.values.length - shown.length;
    return html("div", {},
      html("h3", {}, effect.parameter, effect.alone && html("span", { class: "note" }, ` typically ${times(effect.alone)} on its own`)),
      bars(shown.map((level, i) => ({ label: String(level.value), size: level.best_us, text: duration(level.best_us), kind: i ? "plain" : "winner" }))),
      left > 0 && note(`and ${left} slower`));
  };
  return run.effects.length > 0 && [html("h2", {}, "Which parameters matter"),
    note("The best time with each value. The parameters that matter most on their own come first."),
    html("div", { class: "effects" }, run.effects.map(card))];
}

// A problem can have a comparison for each mode. A run with no winner is in neither, and is shown the nearest.
function comparisonFor(run) {
  const candidates = data.comparisons.filter((one) => sameProblem(one, run));
  if (!run.best) return candidates.find((one) => one.mode === run.mode) ?? candidates[0];
  return candidates.find((one) => one.gpus.some((gpu) => sameGpu(gpu, run) && gpu.mode === run.mode));
}

function otherWinner({ gpu, variant, loss }) {
  if (!variant) return `${gpu}'s was not tried`;
  if (loss !== null) return `${gpu}'s loses ${percent(loss)}`;
  return variant.outcome === "ok" ? `${gpu}'s was no finalist` : `${gpu}'s fails`;
}

function comparison(run) {
  const found = comparisonFor(run);
  if (!found) return [];
  const row = (gpu) => [gpu.device.name + (gpu.imported ? " (imported)" : ""),
    duration(gpu.best.time_us), times(gpu.ratios.winner), duration(gpu.baseline?.time_us), times(gpu.ratios.baseline),
    ...["bandwidth", "arithmetic", "sms", "clock"].map((name) => times(gpu.ratios[name])), gpu.other_winners.map(otherWinner).join("\n")];
  const sentence = (label, text) => text && html("p", {}, html("b", {}, label), text);
  return [html("h2", {}, "GPU against GPU"), found.mode && note(found.mode === found.l2 ? `Measured with a ${found.l2} L2.` : `Measured with ${run.mode_text}.`),
    table(["GPU", "winner", "speed", "baseline", "speed", "bandwidth", "arithmetic", "SM count", "clock", "other GPUs' winners here"], found.gpus.map(row)),
    found.gpus.map((gpu) => [sentence("Tuned: ", gpu.verdicts.winner), sentence("Baseline: ", gpu.verdicts.baseline)]).flat(),
    found.warnings.map((warning) => html("p", { class: "bad" }, warning))];
}

function jit(run) {
  const row = (route) => [route.route, duration(route.load_us), duration(route.time_us), route.launches?.toFixed(0) ?? "–", route.reason];
  return data.jit.filter((one) => one.space === run.space && sameGpu(one, run)).map((one) => [
    html("h2", {}, "JIT from PTX"), note(`${one.problem}; ${one.is_winner ? "the winner" : "the baseline"}, ${one.variant}`),
    table(["route", "load", "kernel", "extra load time, in launches", ""], one.routes.map(row))]);
}

function showRun(run) {
  const variants = variantsOf(run), passed = variants.filter((variant) => variant.time);
  // Only the search's times compare with each other, if some variants ran under steady load.
  const alike = passed.map((variant) => (variant.steady ? { ...variant, time: variant.steady.searchTime } : variant));
  document.title = `gputune: ${titleOf(run)}`;
  show("verdict", verdict(run, passed));
  show("roofline", passed.length > 0 && roofline(run, passed));
  show("energy", energyChart(passed));
  show("times", passed.length > 0 && timesChart(alike));
  show("progress", passed.length > 0 && progressChart(alike));
  show("shapes", ...shapeSection(run));
  show("comparison", comparison(run));
  show("effects", effects(run));
  show("jit", jit(run));
  show("variants", variantTable(run, variants));
}

function showProgram(program) {
  document.title = `gputune: ${programTitle(program)}`;
  for (const id of SECTIONS) show(id);
  show("verdict", programVerdict(program));
  show("variants", programKernels(program));
}

const SECTIONS = ["verdict", "roofline", "energy", "times", "progress", "shapes", "comparison", "effects", "jit", "variants"];
const pages = [...data.runs.map((run) => ({ title: titleOf(run), open: () => showRun(run) })),
  ...Object.values(data.programs).map((program) => ({ title: programTitle(program), open: () => showProgram(program) }))];
const chooser = document.getElementById("run");
show("run", pages.map((page) => html("option", {}, page.title)));
show("footer", `Written by gputune ${data.version}.`);
chooser.addEventListener("change", () => pages[chooser.selectedIndex].open());
pages[0].open();
