// What the page's parts share: its data, making elements, and saving files.
// Names only ever become text nodes.

const [OTHER, NEAR, HIT, OWN] = [0, 1, 2, 3];
const [INK, MUTED, FAINT, BLUE] = ["#1c2733", "#5c6875", "#e9edf0", "#0072b2"];
const FONT = "Arial, 'Liberation Sans', sans-serif";
const byId = (id) => document.getElementById(id);
const wordsOf = (input) => input.value.toLowerCase().split(/[\s,]+/).filter(Boolean);
const columnOf = (table, title) => table.columns.find((column) => column.title === title);
let data;

async function unpack({ type, bytes }) {
  const text = atob(bytes);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  // It holds the first byte of every number, then the second, and so on.
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const [width, joined] = [globalThis[type].BYTES_PER_ELEMENT, new Uint8Array(planes.length)];
  for (let byte = 0, i = 0; byte < width; byte++) for (let at = byte; at < joined.length; at += width) joined[at] = planes[i++];
  return new globalThis[type](joined.buffer);
}

async function dataOf(page) {
  const parsed = JSON.parse(page.querySelector("#data").textContent);
  await Promise.all(
    [parsed.runs, ...Object.values(parsed.tables)].flatMap(({ arrays }) =>
      Object.keys(arrays).map(async (name) => (arrays[name] = await unpack(arrays[name]))),
    ),
  );
  for (const column of Object.values(parsed.tables).flatMap(({ columns }) => columns)) {
    if (typeof column.names === "string") column.names = parsed.runs[column.names];
  }
  return parsed;
}

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// An element of a picture, whose lengths are in points.
function shape(parent, tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, typeof value === "number" ? +value.toFixed(2) : value);
  }
  made.textContent = text;
  parent?.append(made);
  return made;
}

function canvas(width, height) {
  const size = { width: `${width}pt`, height: `${height}pt`, viewBox: `0 0 ${width} ${height}`, style: `--width:${width}` };
  const svg = shape(null, "svg", { ...size, "font-family": FONT, "font-size": 7, fill: INK });
  shape(svg, "rect", { width, height, fill: "white" });
  return svg;
}

function line(svg, x1, y1, x2, y2, stroke = MUTED, more = {}) {
  shape(svg, "line", { x1, y1, x2, y2, stroke, "stroke-width": 0.6, ...more });
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `70px ${FONT}`;
const widthOf = (text) => ruler.measureText(text).width / 10;

// A long name loses its middle, because names differ at their ends.
function short(name, most) {
  const letters = [...name];
  if (letters.length <= most) return name;
  return `${letters.slice(0, most >> 1).join("")}…${letters.slice(-((most - 1) >> 1)).join("")}`;
}

function roundTicks(low, high, most = 8) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = unit * [1, 2, 5, 10].find((size) => (high - low) / (unit * size) <= most);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => +((first + i) * step).toPrecision(12));
}

// Three significant digits, which is what a reader needs to check a ratio.
function format(value) {
  if (!Number.isFinite(value)) return "";
  const size = Math.abs(value);
  if (size >= 1e6 || (size > 0 && size < 1e-3)) return value.toExponential(size < 1 ? 1 : 2).replace("e+", "e");
  if (size >= 100 || Number.isInteger(value)) return Math.round(value).toLocaleString("en");
  return value.toPrecision(3);
}

function save(name, type, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// Text that a spreadsheet would take for a formula gets an apostrophe, as in baitprey's own files.
function saveTable(name, rows) {
  const cell = (value) => {
    if (typeof value === "number") return Number.isNaN(value) ? "" : +value.toPrecision(7);
    // A spreadsheet would take 3/3 for a date.
    const text = String(value).replace(/^(\d+)\/(\d+)$/, "$1 of $2").replace(/^(?='*[=+\-@\t\r][^])/, "'");
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  save(`${name}.csv`, "text/csv", ["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)]);
}
