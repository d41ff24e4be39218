// Wires the parts together: pointing at pictures, choosing a volcano, and saving.

const REACH = 7;
const BEST_ROWS = 12;
const spotsOf = new WeakMap();
const clicked = new Set();
const volcanoes = new Map();

// The ids of the preys that were clicked or typed.
function marked() {
  const words = new Set([...document.querySelectorAll("input[id$=labels]")].flatMap(wordsOf));
  const isTyped = (id, at) => `${id};${data.runs.genes[at]}`.toLowerCase().split(/[;| ]/).some((part) => words.has(part));
  return new Set([...clicked, ...(words.size ? data.runs.ids.filter(isTyped) : [])]);
}

function remark() {
  for (const { draw } of volcanoes.values()) draw();
  dispatchEvent(new Event("marked"));
}

function setPicture(figure, name, svg, spots) {
  figure.firstElementChild.replaceChildren(svg);
  figure.firstElementChild.setAttribute("aria-label", name);
  spotsOf.set(figure, spots);
}

function spotAt(figure, event) {
  const svg = figure.querySelector("svg");
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  let [nearest, least] = [null, REACH];
  for (const spot of spotsOf.get(figure) ?? []) {
    const distance = Math.hypot(Math.max(Math.abs(spot.x - x) - spot.reach, 0), spot.y - y);
    if (distance < least) [nearest, least] = [spot, distance];
  }
  return nearest;
}

function point(figure, event) {
  const [spot, tip] = [spotAt(figure, event), byId("tip")];
  tip.hidden = !spot;
  figure.firstElementChild.style.cursor = spot?.prey ? "pointer" : "";
  if (!spot) return;
  tip.textContent = spot.text.call?.() ?? spot.text;
  const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 4);
  Object.assign(tip.style, { left: `${left}px`, top: `${event.clientY - tip.offsetHeight - 10}px` });
}

function listBest(table, bait, into) {
  const wanted = ["PreyGene", /Fold|FC_A/, table.cutoff[0], /^Seen(?!Out)/, "IsKnown"];
  const columns = table.columns.filter(({ title }) => wanted.some((one) => one.test?.(title) ?? one === title));
  const rows = [];
  const { tier, bait: baits } = table.arrays;
  for (let row = 0; row < table.length && rows.length < BEST_ROWS; row++) {
    if (baits[row] === bait && tier[row] === HIT) rows.push(tableRow(table, columns, row, "hit"));
  }
  into.tHead.rows[0].replaceChildren(...columns.map(heading));
  into.tBodies[0].replaceChildren(...rows);
  into.createCaption().textContent = into.querySelector("sup") ? CAUTION : "";
  if (!rows.length) into.tBodies[0].insertRow().append(element("td", "None"));
}

function wireVolcanoes({ table, part }, name) {
  const names = table.plotted.map(({ bait }) => table.baits[bait]);
  const state = volcanoes.get(name) ?? {};
  if (!names.includes(state.shown)) state.shown = names[Math.max(table.plotted.findIndex(({ bait }) => bait === table.arrays.bait[0]), 0)];
  const buttons = table.plotted.map(({ bait }, at) => {
    const button = Object.assign(element("button"), { title: names[at] });
    button.append(element("span", names[at]), element("small", format(table.hits[bait])));
    button.addEventListener("click", () => {
      part("bait").value = table.baits[bait];
      part("bait").dispatchEvent(new Event("input"));
    });
    return button;
  });
  part("picker").append(...buttons);
  state.draw = () => {
    const entry = table.plotted[names.indexOf(state.shown)];
    buttons.forEach((button) => button.setAttribute("aria-pressed", button.title === state.shown));
    setPicture(part("volcano"), state.shown, ...drawVolcano(table, entry, marked()));
    listBest(table, entry.bait, part("best"));
  };
  part("bait").addEventListener("input", () => {
    if (names.includes(part("bait").value)) state.shown = part("bait").value;
    state.draw();
  });
  part("labels").addEventListener("input", remark);
  part("unmark").addEventListener("click", () => {
    clicked.clear();
    for (const input of document.querySelectorAll("input[id$=labels]")) input.value = "";
    remark();
  });
  volcanoes.set(name, state);
}

function wireFigure(figure) {
  const frame = figure.firstElementChild;
  frame.onpointermove = (event) => point(figure, event);
  frame.onpointerleave = () => (byId("tip").hidden = true);
  frame.onclick = (event) => {
    const spot = spotAt(figure, event);
    if (!spot?.prey) return;
    showPrey(spot.prey, spot.runs);
    if (!figure.id.endsWith("volcano")) return;
    if (!clicked.delete(spot.prey)) clicked.add(spot.prey);
    remark();
  };
  figure.querySelector(".save").onclick = () => {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    save(`${frame.getAttribute("aria-label")}.svg`, "image/svg+xml", [svg]);
  };
}

// `typed` are the controls of the page that this one replaces.
function wire(typed = []) {
  for (const [name, spots] of Object.entries(data.spots)) {
    spotsOf.set(byId(`picture-${name}`), spots.map(([x, y, reach, text, prey]) => ({ x, y, reach, text, prey })));
  }
  document.querySelectorAll("figure").forEach(wireFigure);
  const grids = [...document.querySelectorAll("table[data-prefix]")].map(({ id, dataset }) => new Grid(id, dataset.prefix));
  for (const { id, value, checked } of typed) {
    const control = Object.assign(byId(id) ?? {}, { value, checked });
    if (control.selectedIndex < 0) control.value = "";
  }
  for (const name of volcanoes.keys()) if (!data.tables[name]) volcanoes.delete(name);
  for (const grid of grids) {
    grid.filter();
    if (grid.table.plotted?.length) wireVolcanoes(grid, grid.element.id);
  }
  for (const { draw } of volcanoes.values()) draw();
  const { complexes } = data.tables;
  if (complexes) byId("complexes-download").onclick = () => downloadRows("complexes", complexes, [...Array(complexes.length).keys()]);
}

// Another page of the same study takes this one's place. Until its pictures come, the old ones stay, faded.
async function show(html) {
  const next = new DOMParser().parseFromString(html, "text/html").querySelector("#page");
  data = await dataOf(next);
  const [page, scrolled, focused] = [byId("page"), scrollY, document.hasFocus() && document.activeElement.id];
  const typed = page.querySelectorAll("input, select");
  next.querySelector("#quality").open ||= byId("quality").open;
  for (const part of next.querySelectorAll("main:not([data-pictures]) .drawn")) {
    const old = byId(part.id);
    old?.classList.add("stale");
    if (old) part.replaceWith(old);
  }
  page.replaceWith(next);
  wire(typed);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  scrollTo(scrollX, scrolled);
}

data = await dataOf(document);
for (const id of data.marked) clicked.add(id);
wire();
byId("prey-close").addEventListener("click", hidePrey);
document.addEventListener("keydown", (event) => event.key === "Escape" && hidePrey());
// For the app, which frames this page and has the cutoffs in its own hands.
window.report = { show, get marked() { return [...marked()]; } };
document.body.classList.toggle("framed", window !== top);
document.body.classList.add("ready");
