// The table, the choice of bait, and saving pictures. Names only ever become text nodes.
"use strict";

const PAGE = 20;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { columns, cutoff } = data;
const baits = columns[0];
const scores = columns.find((column) => column.title === cutoff.column).values;
const own = new Set(data.own);
const collator = new Intl.Collator("en", { numeric: true });
const view = { order: [...scores.keys()], rows: [], start: 0, sorted: null, direction: 1 };

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function format(value) {
  if (value === null) return "";
  const size = Math.abs(value);
  if (size >= 1e5 || (size > 0 && size < 1e-4)) return value.toExponential(1);
  const minimumFractionDigits = size >= 100 ? 0 : size >= 10 ? 1 : 2;
  const maximumFractionDigits = size < 0.1 ? 4 : minimumFractionDigits;
  return value.toLocaleString("en", { minimumFractionDigits, maximumFractionDigits });
}

function isHit(row, threshold) {
  if (own.has(row)) return false;
  if (Number.isNaN(threshold)) return true;
  const score = scores[row];
  return score !== null && (cutoff.isRate ? score <= threshold : score >= threshold);
}

// A row matches if any word is in any of its names, so that a pasted list of genes works.
function matcher(query) {
  const words = query.toLowerCase().split(/[\s,]+/).filter(Boolean);
  if (!words.length) return () => true;
  const has = (name) => words.some((word) => name.toLowerCase().includes(word));
  const searched = columns.filter((column) => column.searched);
  const matches = searched.map((column) => column.names.map(has));
  return (row) => searched.some((column, i) => matches[i][column.values[row]]);
}

function filter() {
  const matches = matcher(byId("search").value);
  const bait = byId("bait").selectedIndex - 1;
  const threshold = byId("threshold").valueAsNumber;
  const matching = view.order.filter((row) => (bait < 0 || baits.values[row] === bait) && matches(row));
  view.rows = byId("everything").checked ? matching : matching.filter((row) => isHit(row, threshold));
  view.hidden = matching.length - view.rows.length;
  view.start = 0;
  show();
}

function sortBy(column, header) {
  const rising = column.names || (cutoff.isRate && column.title === cutoff.column);
  view.direction = view.sorted === column ? -view.direction : rising ? 1 : -1;
  view.sorted = column;
  let keys = column.values;
  if (column.names) {
    const ranked = [...column.names.keys()].sort((a, b) => collator.compare(column.names[a], column.names[b]));
    const ranks = new Map(ranked.map((code, rank) => [code, rank]));
    keys = keys.map((code) => ranks.get(code));
  }
  const blank = (row) => Number(keys[row] === null);
  view.order.sort((a, b) => blank(a) - blank(b) || view.direction * (keys[a] - keys[b]) || a - b);
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
  filter();
}

function tableRow(row) {
  const kind = own.has(row) ? "own" : isHit(row, byId("threshold").valueAsNumber) ? "hit" : "weak";
  const line = element("tr", "", kind);
  for (const { names, values } of columns) {
    const cell = names ? element("td", names[values[row]]) : element("td", format(values[row]), "number");
    cell.title = names ? cell.textContent : (values[row] ?? "");
    line.append(cell);
  }
  return line;
}

function show() {
  const { rows, start, hidden } = view;
  const end = Math.min(start + PAGE, rows.length);
  const [first, last, all, more] = [start + 1, end, rows.length, hidden].map((n) => n.toLocaleString("en"));
  byId("scores").tBodies[0].replaceChildren(...rows.slice(start, end).map(tableRow));
  byId("status").textContent =
    (rows.length ? `Rows ${first} to ${last} of ${all}.` : "No rows.") +
    (hidden ? ` “Show all preys” adds ${more}.` : "");
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === rows.length;
}

function turn(pages) {
  view.start += pages * PAGE;
  show();
}

function showPlot(bait) {
  const buttons = [...byId("picker").children];
  if (!buttons.some((button) => button.value === bait)) return;
  for (const button of buttons) {
    button.setAttribute("aria-pressed", button.value === bait);
    byId(button.getAttribute("aria-controls")).hidden = button.value !== bait;
  }
}

function savePicture(button) {
  const svg = new XMLSerializer().serializeToString(button.parentNode.querySelector("svg"));
  const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: `${button.dataset.name}.svg` }).click();
}

for (const column of columns) {
  const header = element("th", "", column.names ? "" : "number");
  header.append(element("button", column.title));
  header.addEventListener("click", () => sortBy(column, header));
  byId("scores").tHead.rows[0].append(header);
}
for (const name of baits.names) byId("bait").add(new Option(name, name));
for (const id of ["search", "bait", "threshold", "everything"]) byId(id).addEventListener("input", filter);
byId("bait").addEventListener("input", () => showPlot(byId("bait").value));
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
for (const button of byId("picker").children) {
  button.addEventListener("click", () => {
    showPlot(button.value);
    byId("bait").value = button.value;
    filter();
  });
}
for (const button of document.querySelectorAll(".save")) {
  button.addEventListener("click", () => savePicture(button));
}
filter();
