// One prey's value in every run, so that a hit can be checked by eye.

const MOST_STRIPS = 40;
const MOST_LINES = 500;
const UNITS = { counts: "Spectral count", intensities: "Intensity" };

function valuesOf(protein, quantity) {
  const { arrays, ids } = data.runs;
  const [sizes, steps] = [arrays[`${quantity} sizes`], arrays[`${quantity} steps`]];
  const values = new Float64Array(sizes.length);
  for (let run = 0, cell = 0, at = 0; run < sizes.length; run++) {
    for (const end = cell + sizes[run]; cell < end; cell++) {
      at = (at + steps[cell]) % ids.length;
      if (at === protein) values[run] = arrays[quantity][cell];
    }
  }
  return values;
}

// The chosen bait and the controls come first. Many others go by their amount, and few by the design.
function setsOf(values, quantity, chosen) {
  const { set, [`${quantity} depths`]: depth, isControl, isHeld } = data.runs.arrays;
  const sets = data.runs.sets.map((name) => ({ name, runs: [], rank: 2, sum: 0 }));
  set.forEach((code, run) => {
    if (!isHeld[run]) return;
    sets[code].runs.push({ run, name: data.runs.names[run], value: values[run], even: values[run] / depth[run] });
    sets[code].sum += values[run] / depth[run];
    if (isControl[run]) sets[code].rank = 1;
  });
  for (const run of chosen) sets[set[run]].rank = 0;
  const byAmount = (a, b) => (sets.length > MOST_STRIPS ? b.sum / b.runs.length - a.sum / a.runs.length : 0);
  const crowdsOut = sets.filter(({ rank }) => rank === 1).length > MOST_STRIPS / 2;
  const rank = (one) => (crowdsOut && one.rank ? 1 : one.rank);
  return sets.filter(({ runs }) => runs.length).sort((a, b) => rank(a) - rank(b) || (rank(a) ? byAmount(a, b) : 0));
}

function stripScale(values, quantity, left, right) {
  const seen = values.filter((value) => value > 0);
  const most = seen.reduce((a, b) => Math.max(a, b), 0) || 1;
  if (quantity === "counts" || !seen.length) {
    const x = (value) => left + 5 + (value / most) * (right - left - 10);
    return [x, roundTicks(0, most, 5).map((tick) => [tick, String(tick)])];
  }
  const low = Math.floor(Math.log10(seen.reduce((a, b) => Math.min(a, b))));
  const high = Math.max(Math.ceil(Math.log10(most)), low + 1);
  const x = (value) => (value ? left + 32 + ((Math.log10(value) - low) / (high - low)) * (right - left - 38) : left + 8);
  const powers = roundTicks(low, high, 6).filter(Number.isInteger);
  return [x, [[0, "none"], ...powers.map((power) => [10 ** power, `1e${power}`])]];
}

function drawStrips(svg, top, sets, quantity) {
  const names = sets.map(({ name }) => short(name, 28));
  const [left, right] = [Math.max(...names.map(widthOf)) * 1.08 + 10, 292];
  const bottom = top + 10 * sets.length;
  const [x, ticks] = stripScale(sets.flatMap(({ runs }) => runs.map((run) => run.even)), quantity, left, right);
  for (const [tick, text] of ticks) {
    line(svg, x(tick), top, x(tick), bottom, FAINT);
    shape(svg, "text", { x: x(tick), y: bottom + 10, "text-anchor": "middle" }, text);
  }
  line(svg, left, bottom, right, bottom);
  const unit = `${UNITS[quantity]}, with all runs scaled alike`;
  shape(svg, "text", { x: (left + right) / 2, y: bottom + 22, "text-anchor": "middle", "font-size": 8 }, unit);
  return sets.flatMap(({ runs, rank }, row) => {
    const y = top + 10 * row + 5;
    const look = [{ fill: BLUE }, { fill: "white", stroke: MUTED, "stroke-width": 0.8 }, { fill: "#56b4e9" }][rank];
    line(svg, left, y, right, y, FAINT);
    shape(svg, "text", { x: left - 4, y: y + 2.5, "text-anchor": "end", "font-weight": rank ? "normal" : "bold" }, names[row]);
    return runs.map((run, i) => {
      const spot = { x: x(run.even), y: y + 5 * ((i + 0.5) / runs.length - 0.5), reach: 0 };
      shape(svg, "circle", { cx: spot.x, cy: spot.y, r: 2, "fill-opacity": 0.8, ...look });
      return { ...spot, text: `${run.name}\n${run.value ? format(run.value) : "not seen"}` };
    });
  });
}

function hidePrey() {
  byId("prey").hidden = true;
}

function showPrey(id, chosen = []) {
  const { ids, genes, descriptions, names, quantities } = data.runs;
  const protein = ids.indexOf(id);
  if (protein < 0) return hidePrey();
  const gene = genes[protein];
  const values = quantities.map((quantity) => valuesOf(protein, quantity));
  const strips = values.map((own, at) => setsOf(own, quantities[at], chosen));
  const [sets] = strips;
  const runs = sets.flatMap((set) => set.runs.map(({ run, name }) => [name, set.name, ...values.map((own) => own[run])]));
  byId("prey-name").textContent = gene;
  byId("prey-about").textContent = [id === gene ? "" : id, descriptions[protein]].filter(Boolean).join(" · ");
  const seen = runs.filter((cells) => cells.slice(2).some(Boolean)).length;
  const drawn = strips.map((own) =>
    own.filter(({ rank, sum }) => own.length <= MOST_STRIPS || rank < 2 || sum).slice(0, MOST_STRIPS),
  );
  byId("prey-note").textContent =
    `Seen in ${format(seen)} of ${runs.length < names.length ? "the page's " : ""}${format(runs.length)} runs. Controls are hollow.` +
    (sets.length > drawn[0].length ? ` The picture has ${drawn[0].length} of the ${format(sets.length)} baits and kinds of control.` : "") +
    (runs.length > MOST_LINES ? ` The first ${MOST_LINES} runs are listed, and the download has all.` : "");
  const tops = drawn.reduce((sums, own) => [...sums, sums.at(-1) + 10 * own.length + 32], [20]);
  const svg = canvas(300, tops.at(-1) - 4);
  shape(svg, "text", { x: 4, y: 12, "font-size": 9, "font-weight": "bold" }, short(gene, 30));
  setPicture(byId("picture-prey"), gene, svg, drawn.flatMap((own, at) => drawStrips(svg, tops[at], own, quantities[at])));
  const titles = ["Run", "Bait", ...quantities.map((quantity) => UNITS[quantity])];
  const lines = runs.slice(0, MOST_LINES).map(([run, set, ...measured]) => {
    const made = element("tr");
    made.append(...[run, set].map((name) => Object.assign(element("td", name), { title: name })));
    made.append(...measured.map((value, at) => element("td", value || quantities[at] === "counts" ? format(value) : "–", "number")));
    return made;
  });
  byId("prey-runs").tHead.rows[0].replaceChildren(...titles.map((title, at) => element("th", title, at > 1 ? "number" : "")));
  byId("prey-runs").tBodies[0].replaceChildren(...lines);
  byId("prey-download").onclick = () => saveTable(gene, [titles, ...runs]);
  byId("prey").hidden = false;
  byId("prey").scrollTop = 0;
}
