// The sections, for the run chosen at the top.

const LEVELS_SHOWN = 12;
const data = JSON.parse(document.getElementById("data").textContent);
const titleOf = (run) => [`${run.space} on ${run.device.name}`, settings(run.problem)].filter(Boolean).join(", ");

function verdict(run, passed) {
  const figure = (value, label, kind = "") => html("div", {}, html("b", { class: kind }, value), label);
  const ties = run.ties.length;
  return [html("h1", {}, titleOf(run)), note(run.conditions),
    html("div", { class: "figures" },
      run.best && figure(duration(run.best.time_us), "the winner", "winner"),
      run.speedup && figure(duration(run.baseline.time_us), "the baseline", "baseline"),
      run.speedup && (run.speedup > 1 ? figure(times(run.speedup), "speed-up") : figure("none", "speed-up: the baseline wins")),
      run.fraction_of_limit && figure(percent(run.fraction_of_limit), "of the GPU's measured limit"),
      figure(`${passed.length} of ${run.rows.length}`, run.foreign ? "variants ran" : "variants passed")),
    run.best ? html("p", { class: "settings" }, settings(run.best.parameters))
      : html("p", { class: "bad" }, run.finished ? "No variant passed." : "There is no winner yet: tuning again finishes this run."),
    ties > 0 && note(`${ties} other variant${ties > 1 ? "s" : ""} cannot be told from the winner.`),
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
    note("The best time with each value. Those that matter most on their own come first."),
    html("div", { class: "effects" }, run.effects.map(card))];
}

function comparison(run) {
  const found = data.comparisons.find((one) => one.space === run.space && settings(one.problem) === settings(run.problem));
  if (!found) return [];
  const visit = ({ gpu, variant, loss }) => `${gpu}'s ${!variant ? "was not tried" : loss === null ? "fails" : `loses ${percent(loss)}`}`;
  const row = (gpu) => [gpu.device.name + (gpu.imported ? " (imported)" : ""),
    duration(gpu.best.time_us), times(gpu.ratios.winner), duration(gpu.baseline?.time_us), times(gpu.ratios.baseline),
    ...["bandwidth", "arithmetic", "sms", "clock"].map((name) => times(gpu.ratios[name])), gpu.other_winners.map(visit).join("\n")];
  const sentence = (label, text) => text && html("p", {}, html("b", {}, label), text);
  return [html("h2", {}, "GPU against GPU"),
    table(["GPU", "winner", "speed", "baseline", "speed", "bandwidth", "arithmetic", "SM count", "clock", "another's winner"], found.gpus.map(row)),
    found.gpus.map((gpu) => [sentence("Tuned: ", gpu.verdicts.winner), sentence("Baseline: ", gpu.verdicts.baseline)]).flat(),
    found.warnings.map((warning) => html("p", { class: "bad" }, warning))];
}

function jit(run) {
  const row = (route) => [route.route, duration(route.load_us), duration(route.time_us), route.launches?.toFixed(0) ?? "–", route.reason];
  return data.jit.filter((one) => one.space === run.space && one.device.name === run.device.name).map((one) => [
    html("h2", {}, "JIT from PTX"), note(`${one.problem}; ${one.is_winner ? "the winner" : "the baseline"}, ${one.variant}`),
    table(["route", "load", "kernel", "launches that the load is worth", ""], one.routes.map(row))]);
}

function showRun(run) {
  const variants = variantsOf(run), passed = variants.filter((variant) => variant.time);
  document.title = `gputune: ${titleOf(run)}`;
  show("verdict", verdict(run, passed));
  show("roofline", passed.length > 0 && roofline(run, passed));
  show("times", passed.length > 0 && timesChart(passed));
  show("progress", passed.length > 0 && progressChart(passed));
  show("comparison", comparison(run));
  show("effects", effects(run));
  show("jit", jit(run));
  show("variants", variantTable(run, variants));
}

const chooser = document.getElementById("run");
show("run", data.runs.map((run) => html("option", {}, titleOf(run))));
show("footer", `Written by gputune ${data.version}.`);
chooser.addEventListener("change", () => showRun(data.runs[chooser.selectedIndex]));
showRun(data.runs[0]);
