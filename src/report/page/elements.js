// Everything on the page is made here, from nodes and text, so no data is ever read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (...children) => html("p", { class: "note" }, ...children);

function show(id, ...children) {
  const section = document.getElementById(id);
  section.replaceChildren();
  fill(section, {}, children);
}

const rounded = (number) => String(Number(number.toPrecision(4)));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const times = (ratio) => (ratio ? `${ratio.toFixed(2)}×` : "–");
const settings = (values) => Object.entries(values).map(([name, value]) => `${name}=${value}`).join(" ");

function duration(us) {
  if (us === null || us === undefined) return "–";
  if (us < 1e3) return `${rounded(us)} µs`;
  if (us < 1e6) return `${rounded(us / 1e3)} ms`;
  return `${rounded(us / 1e6)} s`;
}

const whole = (number) => number.toFixed(0);

function energy(mj) {
  if (mj < 1) return `${rounded(mj * 1e3)} µJ`;
  return mj < 1e3 ? `${rounded(mj)} mJ` : `${rounded(mj / 1e3)} J`;
}

function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("div", { class: "scroll" }, html("table", {}, row("th", headings), rows.map((cells) => row("td", cells))));
}

// Each item has a label, a size, its text and a kind.
function bars(items) {
  const longest = Math.max(...items.map((item) => item.size));
  return html("div", { class: "bars" }, items.map((item) => [
    html("span", {}, item.label),
    html("div", { class: `bar ${item.kind}`, style: `width: ${(100 * item.size) / longest}%` }),
    html("span", {}, item.text),
  ]));
}
