// The volcano of one bait or contrast, in the look of baitprey.plots.volcano.
// Every coordinate and verdict comes with the data.

const FRAME = { left: 40, top: 40, right: 392, bottom: 288 };
const LABELS = 20;
const [APART, BEST] = [5, 10];
const CROWD = 300;
const DASHED = { "stroke-dasharray": "2.4 1.8" };
const GAPS = [4, 9, 15, 22, 30];
const WAYS = [0, 180, 90, 270, 60, 120, 300, 240, 30, 150, 330, 210].map((degrees) =>
  [Math.cos, (angle) => -Math.sin(angle)].map((side) => +side((degrees * Math.PI) / 180).toFixed(6)),
);

function mark(svg, [fill, size, marker], x, y) {
  const r = size * 0.7;
  if (marker === "D") shape(svg, "path", { d: `M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z`, fill });
  else shape(svg, "circle", { cx: x, cy: y, r: size / 2, fill, "fill-opacity": 0.85 });
}

function volcanoAxes(svg, about, points, level) {
  const range = (values) => [Math.min, Math.max].map((end) => values.reduce((a, b) => end(a, b)));
  let [left, right] = range([-1, 1, ...points.map((point) => point.fold)]);
  let [low, high] = range([0, 1, level, ...points.map((point) => point.height)]);
  if (about.isContrast) right = Math.max(right, -left);
  left = Math.min(left, (about.isContrast ? -1 : -0.4) * right);
  [left, right] = [left - 0.06 * (right - left), right + 0.1 * (right - left)];
  [low, high] = [low - 0.02 * (high - low), high + 0.1 * (high - low)];
  const share = (value, from, to) => Math.min(Math.max((value - from) / (to - from), 0), 1);
  const x = (value) => FRAME.left + share(value, left, right) * (FRAME.right - FRAME.left);
  const y = (value) => FRAME.bottom - share(value, low, high) * (FRAME.bottom - FRAME.top);
  const signed = (value) => String(value).replace("-", "−");
  line(svg, x(0), FRAME.top, x(0), FRAME.bottom, FAINT);
  line(svg, FRAME.left, FRAME.top, FRAME.left, FRAME.bottom);
  line(svg, FRAME.left, FRAME.bottom, FRAME.right, FRAME.bottom);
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
  shape(svg, "text", { ...title, transform: `translate(13 ${(FRAME.top + FRAME.bottom) / 2}) rotate(-90)` }, about.y);
  return [x, y];
}

// Each name goes to the nearest place where it covers no name, no line and no point that matters.
// The first `marked` are named whatever they cover.
function nameSpots(svg, wanted, marked, rules) {
  const most = marked + LABELS;
  const meets = (box, boxes) =>
    boxes.some((other) => Math.abs(box.x - other.x) < box.w + other.w && Math.abs(box.y - other.y) < box.h + other.h);
  const labels = [];
  const marks = [...wanted.map(({ x, y }) => ({ x, y, w: 3, h: 3 })), ...rules];
  for (const [rank, spot] of wanted.slice(0, 5 * most).entries()) {
    if (labels.length === most) break;
    const isCrowded = labels.some((label) => Math.hypot(label.spot.x - spot.x, label.spot.y - spot.y) < APART);
    if (isCrowded && rank >= marked + BEST) continue;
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
    const place = free.find((box) => !meets(box, marks)) ?? (rank < marked + BEST ? (free[0] ?? (rank < marked && places[0])) : undefined);
    if (!place) continue;
    labels.push({ ...place, spot });
    marks.push(...place.steps);
    line(svg, spot.x, spot.y, place.tip.x, place.tip.y, MUTED, { "stroke-width": 0.5 });
    const [kind, weight] = rank < marked ? ["name marked", "bold"] : ["name", "normal"];
    const ring = { r: 2.8, fill: "none", stroke: INK, "stroke-width": rank < marked ? 1.2 : 0.5, class: kind };
    shape(svg, "circle", { cx: spot.x, cy: spot.y, ...ring });
    shape(svg, "text", { x: place.x, y: place.y + 2.5, "text-anchor": "middle", "font-weight": weight, class: kind }, name);
  }
}

// `marked` holds the ids of the preys to name besides the best hits.
function drawVolcano(table, { bait, runs, cutoff: [meaning, lines] }, marked) {
  const [{ arrays }, about] = [table, { ...table.volcano, isContrast: table === data.tables.changes }];
  const [genes, ids] = ["PreyGene", "Prey"].map((title) => columnOf(table, title).names);
  const spots = [];
  arrays.bait.forEach((code, row) => {
    if (code !== bait) return;
    const [fold, height, gene, prey] = [arrays.x[row], arrays.y[row], genes[arrays.prey[row]], ids[arrays.prey[row]]];
    if (!Number.isFinite(fold + height)) return;
    const text = () => `${gene}\n${about.x}: ${format(fold)}\n${about.y}: ${format(height)}`;
    spots.push({ fold, height, tier: arrays.tier[row], turn: arrays.turn[row], gene, text, prey, runs, reach: 0 });
  });
  const svg = canvas(400, 318);
  shape(svg, "text", { x: 8, y: 14, "font-size": 10, "font-weight": "bold" }, short(table.baits[bait], 64));
  const [x, y] = volcanoAxes(svg, about, spots, lines.at(-1)?.[1][1] ?? 0);
  for (const spot of spots) Object.assign(spot, { x: x(spot.fold), y: y(spot.height) });
  const rules = lines.map(([[from, level], [to]]) => ({ x: (x(from) + x(to)) / 2, y: y(level), w: Math.abs(x(to) - x(from)) / 2, h: 0 }));
  for (const { x, y, w } of rules) line(svg, x - w, y, x + w, y, MUTED, DASHED);

  const ofTier = (tier) => spots.filter((spot) => spot.tier === tier);
  const layer = (tier) => [about.tiers[tier], ofTier(tier), data.looks[tier]];
  const size = data.looks[ofTier(HIT).length < CROWD ? HIT : OTHER][1];
  const wing = (name, side, colour) => [name, ofTier(HIT).filter(({ fold }) => !side || fold * side > 0), [colour, size]];
  const up = data.looks[HIT][0];
  const wings = about.isContrast ? [wing("Gained", 1, up), wing("Lost", -1, data.down)] : [wing(about.tiers[HIT], 0, up)];
  const counted = wings.map(([name, own, look]) => [`${name} (${format(own.length)})`, own, look]);
  const [near, other, own] = [NEAR, OTHER, OWN].map(layer);
  for (const [, members, look] of [other, near, ...counted, own]) {
    // One mark serves all that fall on one spot, which keeps a saved file small.
    const apart = new Map(members.map((spot) => [[spot.x, spot.y].map((at) => Math.round(at / 0.8)).join(), spot]));
    for (const spot of apart.values()) mark(svg, look, spot.x, spot.y);
  }
  let left = 11;
  for (const [text, , look] of [...counted, ...[near, other, own].filter(([, members]) => members.length)]) {
    mark(svg, look, left, 26);
    shape(svg, "text", { x: left + 5, y: 28.5 }, text);
    left += widthOf(text) + 16;
  }
  if (meaning) {
    line(svg, left - 3, 26, left + 7, 26, MUTED, DASHED);
    shape(svg, "text", { x: left + 10, y: 28.5 }, meaning);
  }
  const chosen = spots.filter(({ prey }) => marked.has(prey));
  const worthy = spots.filter(({ tier, prey }) => tier >= HIT && !marked.has(prey)).sort((a, b) => a.turn - b.turn);
  nameSpots(svg, [...chosen, ...worthy], chosen.length, rules);
  return [svg, spots];
}
