// The table of variants. Only the rows on show are in the document.

const ROWS_SHOWN = 100;
const collator = new Intl.Collator("en", { numeric: true });

function variantsOf(run) {
  return run.rows.map(([values, outcome, reason, time, found, registers, occupancy, mark, isBaseline, error, steady], index) =>
    ({ values, outcome, reason, time, found, registers, occupancy, mark, isBaseline, error, steady, order: index + 1 }));
}

const labelOf = (variant) => [variant.mark, variant.isBaseline && "baseline"].filter(Boolean).join(", ") || variant.outcome;

function kindOf(variant) {
  if (variant.outcome !== "ok") return "bad";
  return variant.mark || (variant.isBaseline ? "baseline" : "");
}

// Only the finalists ran under steady load.
function steadyColumn(name, format) {
  const value = (variant) => variant.steady?.[name];
  return { name, key: (variant) => value(variant) ?? Infinity, text: (variant) => (value(variant) ? format(value(variant)) : "") };
}

function columnsOf(run) {
  const sortable = (text) => (Number.isNaN(Number(text)) ? text : Number(text));
  const isSearchOnly = (variant) => run.timing === "sustained" && run.best && variant.time && !variant.steady; // these sort last
  return [
    { name: "result", text: labelOf },
    { name: "time", key: (variant) => (variant.time ?? Infinity) * (isSearchOnly(variant) ? 1e9 : 1),
      text: (variant) => duration(variant.time) + (isSearchOnly(variant) ? " in the search" : "") },
    ...(run.timing === "sustained" ? [steadyColumn("energy", energy), steadyColumn("watts", whole), steadyColumn("clock", (mhz) => `${whole(mhz)} MHz`)] : []),
    ...run.parameters.map((name, i) => ({ name, key: (variant) => sortable(variant.values[i]), text: (variant) => variant.values[i] })),
    { name: "registers", text: (variant) => variant.registers || "" },
    { name: "occupancy", key: (variant) => variant.occupancy, text: (variant) => variant.occupancy ? percent(variant.occupancy) : "" },
    { name: "error", key: (variant) => variant.error ?? Infinity, text: (variant) => variant.error?.toPrecision(2) ?? "" },
    { name: "reason", text: (variant) => variant.reason },
  ];
}

// NAME=VALUE must match a parameter exactly, and any other word may be anywhere in the row.
function filterFor(run, query) {
  const tests = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const index = run.parameters.findIndex((name) => word.startsWith(`${name.toLowerCase()}=`));
    if (index >= 0) return (variant) => variant.values[index].toLowerCase() === word.slice(run.parameters[index].length + 1);
    return (variant) => [labelOf(variant), variant.outcome, variant.reason, ...variant.values].join(" ").toLowerCase().includes(word);
  });
  return (variant) => tests.every((test) => test(variant));
}

function compareCells(a, b) {
  if (a === b) return 0; // Infinity - Infinity would be NaN
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);
}

function sortedBy(variants, column, direction) {
  const key = column.key || column.text;
  return variants.map((variant) => [key(variant), variant]).sort((a, b) => direction * compareCells(a[0], b[0])).map((pair) => pair[1]);
}

function variantTable(run, variants) {
  const columns = columnsOf(run), body = html("tbody"), count = html("span", { class: "note", id: "count", role: "status" });
  const filter = html("input", { type: "search", id: "filter", "aria-label": "Filter", placeholder: "Filter: BLOCK=256, wrong, or words from a reason" });
  const previous = html("button", { id: "previous" }, "Previous"), next = html("button", { id: "next" }, "Next");
  const headings = columns.map((column) => html("th", {}, html("button", {}, column.name)));
  let sorted = variants, matching = variants, first = 0;

  function draw(start) {
    first = start;
    const shown = matching.slice(first, first + ROWS_SHOWN);
    body.replaceChildren(...shown.map((variant) =>
      html("tr", { class: kindOf(variant) }, columns.map((column) => html("td", {}, column.text(variant))))));
    count.textContent = shown.length ? `${first + 1} to ${first + shown.length} of ${matching.length}` : "none match";
    previous.disabled = !first;
    next.disabled = first + ROWS_SHOWN >= matching.length;
  }
  function refilter() {
    matching = sorted.filter(filterFor(run, filter.value));
    draw(0);
  }
  function sort(index) {
    const descending = headings[index].getAttribute("aria-sort") === "ascending";
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    sorted = sortedBy(sorted, columns[index], descending ? -1 : 1);
    refilter();
  }

  headings.forEach((heading, index) => heading.addEventListener("click", () => sort(index)));
  filter.addEventListener("input", refilter);
  previous.addEventListener("click", () => draw(first - ROWS_SHOWN));
  next.addEventListener("click", () => draw(first + ROWS_SHOWN));
  sort(run.objective === "energy" ? 2 : 1);
  return [html("h2", {}, "Variants"), html("div", { class: "controls" }, filter, count, previous, next),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body))];
}
