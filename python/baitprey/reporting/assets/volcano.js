// The volcano of one bait or contrast, in the look of baitprey.plots.volcano.
// Every coordinate and verdict comes with the data.

const FRAME = { left: 46, top: 42, right: 418, bottom: 306 };
const LABELS = 20;
const [APART, BEST] = [5, 8];
const GAPS = [4, 9, 15, 22, 30];
const WAYS = [0, 180, 90, 270, 60, 120, 300, 240, 30, 150, 330, 210].map((degrees) =>
  [Math.cos, (angle) => -Math.sin(angle)].map((side) => +side((degrees * Math.PI) / 180).toFixed(6)),
);

function mark(svg, tier, x, y) {
  const [fill, size, marker] = data.looks[tier];
  const r = size * 0.7;
  if (marker === "D") shape(svg, "path", { d: `M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z`, fill });
  else shape(svg, "circle", { cx: x, cy: y, r: size / 2, fill, "fill-opacity": 0.85 });
}

function volcanoAxes(svg, about, points) {
  const range = (values) => [Math.min, Math.max].map((end) => values.reduce((a, b) => end(a, b)));
  let [left, right] = range([-1, 1, ...points.map((point) => point.fold)]);
  let [low, high] = range([0, 1, about.line ?? 0, ...points.map((point) => point.height)]);
  if (about.isSymmetric) left = -(right = Math.max(right, -left));
  [left, right] = [left - 0.06 * (right - left), right + 0.1 * (right - left)];
  [low, high] = [low - 0.02 * (high - low), high + 0.1 * (high - low)];
  const x = (value) => FRAME.left + ((value - left) / (right - left)) * (FRAME.right - FRAME.left);
  const y = (value) => FRAME.bottom - ((value - low) / (high - low)) * (FRAME.bottom - FRAME.top);
  const signed = (value) => String(value).replace("-", "−");
  line(svg, x(0), FRAME.top, x(0), FRAME.bottom, FAINT);
  line(svg, FRAME.left, FRAME.top, FRAME.left, FRAME.bottom);
  line(svg, FRAME.left, FRAME.bottom, FRAME.right, FRAME.bottom);
  if (about.line !== null) {
    line(svg, FRAME.left, y(about.line), FRAME.right, y(about.line), MUTED, { "stroke-dasharray": "2.4 1.8" });
  }
  for (const tick of roundTicks(left, right)) {
    line(svg, x(tick), FRAME.bottom, x(tick), FRAME.bottom + 2.5);
    shape(svg, "text", { x: x(tick), y: FRAME.bottom + 11, "text-anchor": "middle" }, signed(tick));
  }
  for (const tick of roundTicks(low, high)) {
    line(svg, FRAME.left - 2.5, y(tick), FRAME.left, y(tick));
    shape(svg, "text", { x: FRAME.left - 5, y: y(tick) + 2.5, "text-anchor": "end" }, signed(tick));
  }
  const title = { "text-anchor": "middle", "font-size": 8 };
  shape(svg, "text", { ...title, x: (FRAME.left + FRAME.right) / 2, y: FRAME.bottom + 24 }, about.x);
  shape(svg, "text", { ...title, transform: `translate(16 ${(FRAME.top + FRAME.bottom) / 2}) rotate(-90)` }, about.y);
  return [x, y];
}

// Each name goes to the nearest place where it covers no name, no line and no point that matters.
function nameSpots(svg, wanted, avoided, most, insists) {
  const meets = (box, boxes) =>
    boxes.some((other) => Math.abs(box.x - other.x) < box.w + other.w && Math.abs(box.y - other.y) < box.h + other.h);
  const labels = [];
  const marks = avoided.map(({ x, y }) => ({ x, y, w: 3, h: 3 }));
  for (const [rank, spot] of wanted.slice(0, 5 * most).entries()) {
    if (labels.length === most) break;
    const isCrowded = labels.some((label) => Math.hypot(label.spot.x - spot.x, label.spot.y - spot.y) < APART);
    if (isCrowded && !insists && rank >= BEST) continue;
    const [name, h] = [short(spot.gene, 26), 4];
    const w = widthOf(name) / 2 + 1.5;
    const places = GAPS.flatMap((gap) =>
      WAYS.map(([dx, dy]) => {
        const along = (share) => ({ x: spot.x + share * gap * dx, y: spot.y + share * gap * dy, w: 0.3, h: 0.3 });
        const tip = along(1);
        const steps = [0.2, 0.35, 0.5, 0.65, 0.8, 0.9].map(along);
        return { x: tip.x + w * Math.sign(dx), y: tip.y + h * Math.sign(dy), w, h, tip, steps };
      }),
    ).filter(({ x, y }) => x - w > FRAME.left && x + w < FRAME.right && y - h > FRAME.top && y + h < FRAME.bottom);
    const free = places.filter((box) => !meets(box, labels) && !box.steps.some((step) => meets(step, labels)));
    const place = free.find((box) => !meets(box, marks)) ?? (insists ? (free[0] ?? places[0]) : undefined);
    if (!place) continue;
    labels.push({ ...place, spot });
    marks.push(...place.steps);
    line(svg, spot.x, spot.y, place.tip.x, place.tip.y, MUTED, { "stroke-width": 0.5 });
    shape(svg, "circle", { cx: spot.x, cy: spot.y, r: 2.8, fill: "none", stroke: INK, "stroke-width": 0.6 });
    shape(svg, "text", { x: place.x, y: place.y + 2.5, "text-anchor": "middle", class: "name" }, name);
  }
}

// `chosen` are the genes or ids to name, in lower case. Without any, the best hits are named.
function drawVolcano(table, { bait, runs }, chosen) {
  const { arrays, volcano: about } = table;
  const spots = [];
  arrays.bait.forEach((code, row) => {
    const [fold, height, prey] = [arrays.x[row], arrays.y[row], arrays.prey[row]];
    if (code !== bait || !Number.isFinite(fold + height)) return;
    const [gene, tier] = [table.genes[prey], arrays.tier[row]];
    const text = `${gene}\n${about.x}: ${format(fold)}\n${about.y}: ${format(height)}`;
    spots.push({ fold, height, tier, gene, text, prey: table.ids[prey], runs, reach: 0 });
  });
  const svg = canvas(430, 340);
  shape(svg, "text", { x: 12, y: 15, "font-size": 10, "font-weight": "bold" }, short(table.baits[bait], 64));
  const [x, y] = volcanoAxes(svg, about, spots);
  for (const spot of spots) Object.assign(spot, { x: x(spot.fold), y: y(spot.height) });
  const ofTier = (tier) => spots.filter((spot) => spot.tier === tier);
  for (const tier of [OTHER, NEAR, HIT, OWN]) {
    // One mark serves all that fall on one spot, which keeps a saved file small.
    const apart = new Map(ofTier(tier).map((spot) => [[spot.x, spot.y].map((at) => Math.round(at / 0.8)).join(), spot]));
    for (const spot of apart.values()) mark(svg, tier, spot.x, spot.y);
  }
  let left = 15;
  for (const tier of [HIT, NEAR, OTHER, OWN].filter((tier) => tier === HIT || ofTier(tier).length)) {
    const text = about.tiers[tier] + (tier === OWN ? "" : ` (${format(ofTier(tier).length)})`);
    mark(svg, tier, left, 27);
    shape(svg, "text", { x: left + 6, y: 29.5 }, text);
    left += widthOf(text) + 22;
  }
  const worthy = [...ofTier(OWN), ...ofTier(HIT)];
  const isChosen = (spot) => [spot.gene, spot.prey].some((name) => name.toLowerCase().split(/[; ]/).some((part) => chosen.includes(part)));
  const named = chosen.length ? spots.filter(isChosen) : worthy;
  nameSpots(svg, named, [...worthy, ...named], chosen.length ? named.length : LABELS, chosen.length > 0);
  return [svg, spots];
}
