// The table of variants. Only a page of its rows is ever in the document.

const PAGE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

function variantsOf(run) {
  return run.rows.map(([values, outcome, reason, time, found, registers, occupancy, mark, isBaseline], index) =>
    ({ values, outcome, reason, time, found, registers, occupancy, mark, isBaseline, order: index + 1 }));
}

const labelOf = (variant) => [variant.mark, variant.isBaseline && "baseline"].filter(Boolean).join(", ") || variant.outcome;
const kindOf = (variant) => (variant.outcome !== "ok" ? "bad" : variant.mark || (variant.isBaseline ? "baseline" : ""));

function columnsOf(run) {
  const sortable = (text) => (Number.isNaN(Number(text)) ? text : Number(text));
  return [
    { name: "result", text: labelOf },
    { name: "time", key: (variant) => variant.time ?? Infinity, text: (variant) => duration(variant.time) },
    ...run.parameters.map((name, i) => ({ name, key: (variant) => sortable(variant.values[i]), text: (variant) => variant.values[i] })),
    { name: "registers", text: (variant) => variant.registers || "" },
    { name: "occupancy", key: (variant) => variant.occupancy, text: (variant) => variant.occupancy ? percent(variant.occupancy) : "" },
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

function sortedBy(variants, column, direction) {
  const key = column.key || column.text;
  const order = (a, b) => (a === b ? 0 : typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  return variants.map((variant) => [key(variant), variant]).sort((a, b) => direction * order(a[0], b[0])).map((pair) => pair[1]);
}

function variantTable(run, variants) {
  const columns = columnsOf(run), body = html("tbody"), count = html("span", { class: "note", id: "count", role: "status" });
  const filter = html("input", { type: "search", id: "filter", "aria-label": "Filter", placeholder: "Filter: BLOCK=256, wrong, or a reason's words" });
  const previous = html("button", { id: "previous" }, "Previous"), next = html("button", { id: "next" }, "Next");
  const headings = columns.map((column) => html("th", {}, html("button", {}, column.name)));
  let sorted = variants, matching = variants, first = 0;

  function draw(start) {
    first = start;
    const page = matching.slice(first, first + PAGE_ROWS);
    body.replaceChildren(...page.map((variant) =>
      html("tr", { class: kindOf(variant) }, columns.map((column) => html("td", {}, column.text(variant))))));
    count.textContent = page.length ? `${first + 1} to ${first + page.length} of ${matching.length}` : "none match";
    previous.disabled = !first;
    next.disabled = first + PAGE_ROWS >= matching.length;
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
  previous.addEventListener("click", () => draw(first - PAGE_ROWS));
  next.addEventListener("click", () => draw(first + PAGE_ROWS));
  sort(1);
  return [html("h2", {}, "Variants"), html("div", { class: "controls" }, filter, count, previous, next),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body))];
}
