// Wires the parts together: pointing at pictures, choosing a volcano, and saving.

const REACH = 7;
const spotsOf = new Map();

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
  tip.textContent = spot.text;
  const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 4);
  Object.assign(tip.style, { left: `${left}px`, top: `${event.clientY - tip.offsetHeight - 10}px` });
}

function wireVolcanoes(grid) {
  const { table, part } = grid;
  const buttons = table.plotted.map((entry) => {
    const button = element("button");
    button.title = table.baits[entry.bait];
    button.append(element("span", button.title), element("small", format(entry.hits)));
    button.addEventListener("click", () => {
      part("bait").value = entry.bait;
      part("bait").dispatchEvent(new Event("input"));
    });
    return button;
  });
  part("picker").append(...buttons);
  let shown = Math.max(table.plotted.findIndex((entry) => entry.hits > 0), 0);
  const draw = () => {
    const chosen = part("labels").value.toLowerCase().split(/[\s,]+/).filter(Boolean);
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === shown));
    setPicture(part("volcano"), buttons[shown].title, ...drawVolcano(table, table.plotted[shown], chosen));
  };
  part("bait").addEventListener("input", () => {
    const at = table.plotted.findIndex((entry) => String(entry.bait) === part("bait").value);
    shown = at < 0 ? shown : at;
    draw();
  });
  part("labels").addEventListener("input", draw);
  if (buttons.length) draw();
}

for (const [name, spots] of Object.entries(data.spots)) {
  spotsOf.set(byId(`picture-${name}`), spots.map(([x, y, reach, text, prey]) => ({ x, y, reach, text, prey })));
}
for (const figure of document.querySelectorAll("figure")) {
  const frame = figure.firstElementChild;
  frame.addEventListener("pointermove", (event) => point(figure, event));
  frame.addEventListener("pointerleave", () => (byId("tip").hidden = true));
  frame.addEventListener("click", (event) => {
    const spot = spotAt(figure, event);
    if (!spot?.prey) return;
    showPrey(spot.prey, spot.runs);
    if (!spot.reach) shape(figure.querySelector("svg"), "circle", { cx: spot.x, cy: spot.y, r: 6, id: "picked" });
  });
  figure.querySelector(".save").addEventListener("click", () => {
    byId("picked")?.remove();
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    save(`${frame.getAttribute("aria-label")}.svg`, "image/svg+xml", [svg]);
  });
}
for (const table of document.querySelectorAll("table[data-prefix]")) {
  const grid = new Grid(table.id, table.dataset.prefix);
  if (grid.table.plotted) wireVolcanoes(grid);
}
byId("complexes-download")?.addEventListener("click", () => {
  const { complexes } = data.tables;
  downloadRows("complexes", complexes, [...complexes.arrays.tier.keys()]);
});
byId("prey-close").addEventListener("click", hidePrey);
document.addEventListener("keydown", (event) => event.key === "Escape" && hidePrey());
document.body.classList.add("ready");
