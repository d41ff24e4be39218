// The design as a grid. A row has a run's `cells` in the design sheet, its `name` in the study, `seen` and `isLeftOut`.

const HEADERS = [...document.querySelectorAll("#grid [data-field]")];
const [MOST_BUTTONS, MOST_SUGGESTED, MOST_LISTED] = [8, 12, 6];
// A run is marked if it saw less than this share of the proteins that its best replicate saw.
const FEW = 0.5;
const lines = byId("grid").tBodies[0].rows;
const isControl = (row) => row.cells.type === "C";
const usedRows = () => state.work.rows.filter((row) => !row.isLeftOut);
const setOf = ({ cells: { bait, condition } }) => (condition ? `${bait} (${condition})` : bait);
let [selected, lastSelected, genes] = [new Set(), 0, new Set()];

function showGrid() {
  const { rows } = state.work;
  const most = Math.max(1, ...rows.map((row) => row.seen));
  [selected, genes] = [new Set(), new Set(state.draft.genes.map((gene) => gene.toLowerCase()))];
  byId("select").value = "";
  byId("grid").classList.toggle("ungrouped", !rows.some((row) => row.cells.group));
  byId("guessed").hidden = !state.draft.isGuessed;
  byId("grid").tBodies[0].replaceChildren(...rows.map((row, at) => lineOf(row, at, most)));
  updateGrid();
}

function lineOf(row, at, most) {
  const onclick = ({ shiftKey, target }) => {
    const from = shiftKey ? lastSelected : at;
    lastSelected = at;
    select(state.work.rows.slice(Math.min(from, at), Math.max(from, at) + 1), target.checked);
  };
  const selector = element("input", { type: "checkbox", name: "selected", ariaLabel: `Select ${row.cells.run}`, onclick });
  const seen = element("td", { className: "seen" }, element("span", {}, row.seen.toLocaleString("en")), element("i"));
  seen.style.setProperty("--share", row.seen / most);
  const cells = HEADERS.map(({ dataset: { field, tick }, textContent }) => {
    const type = tick === undefined ? "text" : "checkbox";
    const input = element("input", { type, name: field, ariaLabel: `${textContent}: ${row.cells.run}`, autocomplete: "off", spellcheck: false, size: 1 });
    if (field === "gene") input.setAttribute("list", "genes");
    input.oninput = () => edit(row, field, field === "type" ? "TC"[+input.checked] : type === "text" ? input.value : input.checked);
    if (type === "text") input.onpaste = (event) => pasteDown(event, at, field);
    return element("td", { className: field }, input);
  });
  const name = element("th", { scope: "row" }, element("div", {}, row.cells.run));
  return element("tr", {}, element("td", { className: "selector" }, selector), name, seen, ...cells);
}

function select(rows, isSelected) {
  for (const row of rows) selected[isSelected ? "add" : "delete"](row);
  updateGrid();
}

function selectOnly(isWanted) {
  selected.clear();
  select(state.work.rows.filter(isWanted), true);
}

// A change goes to all selected rows. A gene belongs to a bait, and so to all its runs.
function edit(row, field, value) {
  const alike = state.work.rows.filter((other) => other === row || (field === "gene" && row.cells.bait && other.cells.bait === row.cells.bait));
  for (const other of selected.has(row) ? selected : alike) (field === "isLeftOut" ? other : other.cells)[field] = value;
  if (field === "gene") suggestGenes(value.toLowerCase());
  updateGrid();
}

function suggestGenes(typed) {
  const fitting = state.draft.genes.filter((gene) => typed && gene.toLowerCase().startsWith(typed));
  byId("genes").replaceChildren(...fitting.slice(0, MOST_SUGGESTED).map((gene) => new Option(gene)));
}

function pasteDown(event, at, field) {
  const values = event.clipboardData.getData("text").replace(/\r?\n$/, "").split(/\r?\n/);
  if (values.length < 2) return;
  event.preventDefault();
  state.work.rows.slice(at, at + values.length).forEach((row, below) => (row.cells[field] = values[below]));
  updateGrid();
}

function updateGrid() {
  const { rows } = state.work;
  const best = new Map();
  for (const row of rows) best.set(setOf(row), Math.max(best.get(setOf(row)) ?? 1, row.seen));
  rows.forEach((row, at) => updateLine(lines[at], row, row.seen < FEW * best.get(setOf(row))));
  updateSelection();
  byId("summary").textContent = summary();
}

// A line that has not changed is left alone, which keeps typing quick among thousands of runs.
function updateLine(line, row, isFew) {
  const looks = { control: isControl(row), "left-out": row.isLeftOut, selected: selected.has(row), few: isFew };
  const content = JSON.stringify([row.cells, looks]);
  if (content === line.content) return;
  line.content = content;
  for (const [look, applies] of Object.entries(looks)) line.classList.toggle(look, applies);
  line.querySelector(".seen").title = isFew ? "Far fewer than its best replicate. It may have failed." : "";
  const ticks = { selected: looks.selected, type: looks.control, isLeftOut: row.isLeftOut };
  for (const input of line.querySelectorAll("input")) {
    if (input.name in ticks) input.checked = ticks[input.name];
    else if (input.value !== row.cells[input.name]) input.value = row.cells[input.name];
  }
  const { bait, gene } = row.cells;
  const isUnknown = Boolean(gene) && !genes.has(gene.trim().toLowerCase());
  Object.assign(line.querySelector("[name=gene]"), {
    placeholder: !looks.control && genes.has(bait.toLowerCase()) ? bait : "",
    ariaInvalid: isUnknown,
    title: isUnknown ? "The table has no gene of this name." : "",
  });
}

function updateSelection() {
  const { rows } = state.work;
  const baits = distinct(rows.map((row) => row.cells.bait));
  const focused = [...byId("baits").children].indexOf(document.activeElement);
  const buttons = (baits.length > MOST_BUTTONS ? [] : baits).map((bait) => {
    const isPressed = rows.every((row) => selected.has(row) === (row.cells.bait === bait));
    const onclick = () => selectOnly((row) => !isPressed && row.cells.bait === bait);
    return element("button", { onclick, ariaPressed: isPressed, title: `Select the runs of ${bait}` }, bait);
  });
  byId("baits").replaceChildren(...buttons);
  buttons[focused]?.focus();
  byId("all").checked = selected.size === rows.length;
  byId("merge").hidden = selected.size < 2 || distinct([...selected].map(setOf)).length > 1;
  byId("selected").textContent = selected.size > 1 ? `A change goes to all ${selected.size} selected.` : "Select runs to change them together.";
}

function summary() {
  const samplesOf = (rows) => distinct(rows.map((row) => row.cells.sample || row.cells.run)).length;
  const [tests, controls] = [false, true].map((side) => usedRows().filter((row) => isControl(row) === side));
  const sets = distinct(tests.map(setOf));
  const listed = sets.length > MOST_LISTED ? [] : sets.map((set) => `${set} × ${samplesOf(tests.filter((row) => setOf(row) === set))}`);
  const pulled = listed.join(", ") || counted(samplesOf(tests), "pull-down");
  const kinds = distinct(controls.map((row) => row.cells.bait));
  const against = counted(samplesOf(controls), "control") + (kinds.length > MOST_LISTED ? "" : ` (${kinds.join(", ")})`);
  return controls.length ? `${pulled}, against ${against}.` : `${pulled}. No run is ticked as a control yet.`;
}

byId("all").onclick = (event) => select(state.work.rows, event.target.checked);
byId("select").oninput = ({ target: { value } }) => selectOnly((row) => value && row.cells.run.toLowerCase().includes(value.toLowerCase()));
byId("merge").onclick = () => {
  const [first] = selected;
  edit(first, "sample", first.cells.run);
  selectOnly(() => false);
  lines[state.work.rows.indexOf(first)].querySelector("[name=sample]").focus();
};
// As in a spreadsheet. In a gene's cell the arrows belong to the suggestions.
byId("grid").tBodies[0].onkeydown = (event) => {
  const { key, shiftKey, target } = event;
  const step = { Enter: shiftKey ? -1 : 1, ...(target.list ? {} : { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (!step || event.isComposing) return;
  event.preventDefault();
  lines[target.closest("tr").sectionRowIndex + step]?.querySelector(`[name=${target.name}]`).focus();
};
