// Dropping files, and saying what was found in them.

// Without a `kind`, the server tells what each file is.
function receive(files, kind) {
  // Where a table is asked for, a single file is tried as one, whatever it looks like.
  const wantsTable = state.screen === "table" || !state.draft;
  if (wantsTable && files.length === 1 && !/^design\b/i.test(files[0].name)) kind ??= "table";
  inTurn("Opening", async (signal) => {
    const stored = [];
    for (const file of files) stored.push(await upload(file, signal));
    await take(await ask("sort", { files: stored, kind }, signal), signal);
  });
}

async function take({ table, sheets, design, choices, known, sets }, signal) {
  if (table) {
    const question = `Start again, with ${table.name} as your table? Other files go into the boxes beside the design.`;
    if (state.draft && state.screen !== "table" && !confirm(question)) return;
    // A sheet that was dropped before any table could be read is meant for this one.
    if (state.draft || !state.work.design) state = freshState();
    [state.work.table, state.sheets] = [table, sheets];
  }
  const { work } = state;
  const changed = { design: design ?? work.design, choices: choices ?? work.choices, rows: [] };
  if (!state.draft) Object.assign(work, changed);
  if (!work.table) throw new Error("That file holds no measurements. Now drop the table of proteins.");
  work.known.push(...known);
  work.sets.push(...sets);
  show("design");
  if (table || design) await survey(changed, signal);
}

// If the change is refused, the grid stays as it was. Any rows that are kept keep their edits.
async function survey(changed, signal) {
  const work = { ...state.work, ...changed };
  showProgress("Reading the table");
  const { columns, names, seen, controls, unlisted, ...draft } = await ask("survey", work, signal);
  const edited = new Map(work.rows.map((row) => [row.cells.run, row]));
  work.rows = columns.run.map((run, at) => {
    const cells = { run, bait: "", type: "", gene: "", condition: "", batch: "", sample: "", group: "" };
    for (const name in columns) cells[name] = columns[name][at];
    cells.type ||= controls.includes(run) ? "C" : "T";
    return { cells, isLeftOut: unlisted.includes(run), ...edited.get(run), name: names[at], seen: seen[at] };
  });
  draft.isGuessed = !work.design && !columns.type[0];
  Object.assign(state, { work, draft });
  show("design");
}

function surveyAgain(choices = {}) {
  inTurn("Reading the table", (signal) => {
    Object.assign(state.work.choices, choices);
    state.draft = null;
    show("design");
    return survey({}, signal);
  });
}

function showFiles() {
  const { work, draft, sheets } = state;
  byId("table-name").textContent = work.table.name;
  byId("recognised").textContent = draft?.recognised ?? "";
  byId("sheets").hidden = sheets.length < 2;
  byId("sheet").replaceChildren(...sheets.map((name) => new Option(name, name)));
  byId("sheet").value = work.choices.sheet || draft?.sheet;
  byId("quantity").value = work.choices.quantity ?? "";
  byId("reading").hidden = !draft?.notes.length;
  byId("reading").lastElementChild.replaceChildren(...(draft?.notes ?? []).map((note) => element("li", {}, note)));
  for (const box of document.querySelectorAll("[data-drop]")) {
    const kind = box.dataset.drop;
    const line = (file) => {
      const onclick = () => {
        if (kind === "design") {
          Object.assign(work, { design: null, rows: [] });
          return surveyAgain();
        }
        work[kind] = work[kind].filter((other) => other !== file);
        showFiles();
      };
      return element("li", {}, file.name, element("button", { onclick, ariaLabel: `Remove ${file.name}` }, "✕"));
    };
    box.lastElementChild.replaceChildren(...[work[kind] ?? []].flat().map(line));
  }
}

for (const button of document.querySelectorAll("[data-choose]")) {
  const [chooser, kind] = [byId("chooser"), button.dataset.choose];
  button.onclick = () => {
    Object.assign(chooser, { value: "", multiple: kind !== "design" });
    chooser.onchange = () => receive([...chooser.files], kind === "table" ? undefined : kind);
    chooser.click();
  };
}

function markTarget(event) {
  document.querySelector(".over")?.classList.remove("over");
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  const target = event.target.closest("[data-drop]") ?? document.body;
  target.classList.toggle("over", event.type === "dragover");
  if (event.type === "drop") receive([...event.dataTransfer.files], target.dataset.drop);
}

for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, markTarget);
byId("example").onclick = () => inTurn("Making the example", async (signal) => take(await ask("example", {}, signal), signal));
byId("sheet").onchange = (event) => surveyAgain({ sheet: event.target.value });
byId("quantity").onchange = (event) => surveyAgain({ quantity: event.target.value || null });
