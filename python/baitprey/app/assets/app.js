// Moves between the three screens.

function show(screen) {
  const isNew = byId(screen).hidden;
  state.screen = screen;
  for (const name of ["table", "design", "result"]) {
    byId(name).hidden = name !== screen;
    byId(`to-${name}`).ariaCurrent = name === screen;
  }
  byId("to-design").disabled = !state.work.table;
  byId("to-result").disabled = byId("editor").hidden = !state.draft;
  byId("unread").hidden = Boolean(state.draft);
  byId("analyse").hidden = screen !== "design" || !state.draft;
  byId("download").hidden = screen !== "result";
  document.title = state.work.table ? `${state.work.table.name} · baitprey` : "baitprey";
  if (screen === "design") showFiles();
  if (screen === "design" && state.draft) showGrid();
  if (isNew) byId(screen).focus();
}

byId("to-table").onclick = () => show("table");
byId("to-design").onclick = () => show("design");
byId("to-result").onclick = byId("analyse").onclick = analyse;
byId("cancel").onclick = cancel;
byId("dismiss").onclick = () => tell("");

// After a reload, go on where the tab was.
show(state.screen);
if (state.screen === "result") analyse();
else if (state.work.table && !state.draft) surveyAgain();
