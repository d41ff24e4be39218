// The report's own page in a frame, under the controls that it follows.

const frame = byId("page");
const [CUTOFFS, SIDES] = [["threshold", "min_fold"], ["first", "second"]];
// The work that the frame shows, as JSON. Marks are left out, as the page draws them by itself.
let shown = "";
let [lacksPictures, drawer] = [false, null];
const signature = (work) => JSON.stringify({ ...work, choices: { ...work.choices, labels: undefined } });
const resultAt = ({ key }) => address(`results/${key}`);
const textOf = async (file) => (await fetch(resultAt(file))).text();
const pause = (milliseconds) => new Promise((next) => setTimeout(next, milliseconds));
const keepMarks = () => (state.work.choices.labels = frame.contentWindow.report.marked);

function analyse() {
  inTurn("Finding the partners", async (signal) => {
    if (signature(state.work) === shown) return show("result");
    drawer?.abort();
    const answer = await ask("page", state.work, signal).catch((error) => {
      show("design");
      // A comparison that is refused could not be changed from there.
      if (!signal.aborted) Object.assign(state.work.choices, { contrast: null, by: null });
      throw error;
    });
    show("result");
    shown = "";
    await new Promise((onload) => {
      frame.onload = onload;
      frame.contentWindow.location.replace(resultAt(answer.page));
    });
    while (!frame.contentWindow.report && !signal.aborted) await pause(10);
    frame.contentWindow.addEventListener("marked", keepMarks);
    adopt(answer);
    showControls(answer.sides);
  });
}

// Choices become the user's work only once they are on screen, since the ZIP must follow that.
function choose({ target }) {
  inTurn("Updating", async (signal) => {
    const work = { ...state.work, choices: chosen() };
    if (!shown || state.screen === "design" || signature(work) === shown) return;
    const answer = await ask("page", work, signal).catch((error) => {
      showChoices();
      throw error;
    });
    await frame.contentWindow.report.show(await textOf(answer.page));
    adopt(answer);
    if (SIDES.includes(target.id)) frame.contentDocument.getElementById("contrasts")?.scrollIntoView();
  });
}

// What is half typed, such as the 0.0 of 0.01, is no cutoff yet.
const isCutoff = ({ value, validity }) => value > 0 && !validity.rangeUnderflow && !validity.rangeOverflow;

function chosen() {
  const choices = { ...state.work.choices };
  for (const name of CUTOFFS) if (isCutoff(byId(name))) choices[name] = +byId(name).value;
  const [first, second] = SIDES.map((side) => byId(side).selectedOptions[0]);
  const by = first?.parentNode.dataset.by;
  return { ...choices, by: by ?? null, contrast: by ? [first.value, second.value] : null };
}

function adopt({ choices, remedies }) {
  state.work.choices = choices;
  keepMarks();
  [shown, lacksPictures] = [signature(state.work), true];
  byId("remedies").replaceChildren(...remedies.map(remedyLine));
  if (!drawer) drawPictures();
}

// Pictures take longer, so they follow by themselves, and skip cutoffs that were only passed.
async function drawPictures() {
  const showShare = (_, share) => (byId("drawing").querySelector("progress").value = share);
  byId("drawing").hidden = false;
  while (lacksPictures && shown) {
    drawer = new AbortController();
    showShare("", 0);
    // The page is painted first, and the next cutoff may be on its way.
    await pause(200);
    if (!shown || drawer.signal.aborted) continue;
    const wanted = shown;
    lacksPictures = false;
    try {
      const text = await textOf((await ask("pictures", JSON.parse(wanted), drawer.signal, showShare)).page);
      await enqueue(() => wanted === shown && frame.contentWindow.report.show(text));
    } catch (error) {
      if (!drawer.signal.aborted) tell(error.message);
    }
  }
  [drawer, byId("drawing").hidden] = [null, true];
}

// Repeat injections are one run to a remedy, which has the name of their sample.
function remedyLine({ headline, text, drop, edits }) {
  const onclick = () => {
    for (const row of state.work.rows) {
      const names = [row.cells.sample.trim(), row.cells.run, row.name];
      row.isLeftOut ||= names.some((name) => drop.includes(name));
      Object.assign(row.cells, edits[names.find((name) => Object.hasOwn(edits, name))]);
    }
    analyse();
  };
  return element("li", {}, headline, element("button", { onclick }, text));
}

function showControls(sides) {
  const groups = Object.entries(sides).filter(([, names]) => names.length > 1);
  const usual = sides.condition.length > 1 ? "each condition" : "nothing";
  byId("comparison").hidden = !groups.length;
  byId("first").replaceChildren(new Option(usual, ""));
  for (const [by, names] of groups) {
    const group = element("optgroup", { label: `${by}s` }, ...names.map((name) => new Option(name, name)));
    byId("first").appendChild(group).dataset.by = by;
  }
  state.sides = sides;
  showChoices();
}

function showChoices() {
  const { choices } = state.work;
  for (const name of CUTOFFS) byId(name).value = choices[name];
  const isChosen = (option) => option.parentNode.dataset.by === choices.by && option.value === choices.contrast?.[0];
  byId("first").selectedIndex = Math.max([...byId("first").options].findIndex(isChosen), 0);
  offerSecond(choices.contrast?.[1]);
}

// Without a choice, each condition is compared with the first.
function offerSecond(wanted) {
  const first = byId("first").selectedOptions[0];
  const { by } = first.parentNode.dataset;
  const names = by ? state.sides[by].filter((name) => name !== first.value) : state.sides.condition.slice(0, 1);
  byId("second").replaceChildren(...names.map((name) => new Option(name, name, false, name === wanted)));
  byId("second").disabled = !by;
  byId("second").parentNode.hidden = !by && state.sides.condition.length < 2;
}

for (const name of CUTOFFS) {
  byId(name).oninput = choose;
  byId(name).onchange = () => isCutoff(byId(name)) || (byId(name).value = state.work.choices[name]);
}
byId("first").onchange = (event) => {
  offerSecond(byId("second").value);
  choose(event);
};
byId("second").onchange = choose;
byId("stop").onclick = () => {
  lacksPictures = false;
  drawer.abort();
};
byId("download").onclick = () =>
  inTurn("Making the ZIP", async (signal) => {
    const zip = await ask("bundle", state.work, signal);
    element("a", { href: resultAt(zip), download: zip.name }).click();
  });
