// A table that can be searched, filtered, sorted and downloaded.

const PAGE = 15;
// These are shown within the cells of the gene and of its id.
const FOLDED = ["Caution", "UniProt"];
const CAUTION = "† Rests on one unique peptide, or on none.";
const TITLES = { PreyGene: "Gene", Prey: "Protein", PValue: "p", IsKnown: "Known", IsPartner: "Partner" };
const collator = new Intl.Collator("en", { numeric: true });

function valueOf(table, { array, names, isTruth }, row) {
  const value = table.arrays[array][row];
  return names ? names[value] : isTruth ? value === 1 : value;
}

function downloadRows(name, table, rows) {
  const cells = rows.map((row) => table.columns.map((column) => valueOf(table, column, row)));
  saveTable(name, [table.columns.map((column) => column.title), ...cells]);
}

function heading({ title, meaning, names }) {
  const header = element("th", "", names ? "" : "number");
  const words = title.replace(/(?<=[a-z\d])[A-Z][a-z]*/g, (word) => ` ${word[1] ? word.toLowerCase() : word}`);
  header.append(element("button", TITLES[title] ?? (/^(Log2|Seen|Known|Fold|Set)/.test(title) ? words : title)));
  header.title = meaning;
  header.dataset.column = title;
  return header;
}

function tableRow(table, columns, row, className) {
  const textOf = (title) => columnOf(table, title) && valueOf(table, columnOf(table, title), row);
  const made = element("tr", "", className);
  for (const column of columns) {
    const value = valueOf(table, column, row);
    const text = column.names ? value : column.isTruth ? (value ? "yes" : "no") : format(value);
    const cell = made.appendChild(element("td", text, column.names ? "" : "number"));
    cell.dataset.column = column.title;
    cell.title = typeof value === "number" && text ? +value.toPrecision(7) : text;
    if (column.title === "PreyGene") {
      cell.replaceChildren(element("button", text));
      cell.title = data.runs.genes[table.arrays.prey[row]];
      const title = textOf("Caution");
      if (title) cell.append(Object.assign(element("sup", "†"), { title }));
    } else if (column.title === "Prey" && textOf("UniProt")) {
      const link = { href: textOf("UniProt"), target: "_blank", rel: "noreferrer" };
      cell.replaceChildren(Object.assign(element("a", text), link));
    }
  }
  const runs = table.plotted?.find((entry) => entry.bait === table.arrays.bait[row])?.runs;
  if (table.plotted) made.addEventListener("click", ({ target }) => target.href || showPrey(textOf("Prey"), runs));
  return made;
}

class Grid {
  // Its controls have ids that begin with `prefix`.
  constructor(name, prefix) {
    this.table = data.tables[name];
    this.element = byId(name);
    this.part = (id) => byId(prefix + id);
    this.order = Array.from({ length: this.table.length }, (_, row) => row);
    this.columns = this.table.columns.filter(({ title }) => !FOLDED.includes(title));
    for (const column of this.columns) {
      const header = heading(column);
      header.addEventListener("click", () => this.sortBy(column, header));
      this.element.tHead.rows[0].append(header);
    }
    this.table.baits?.forEach((bait) => this.part("bait").add(new Option(bait, bait)));
    for (const id of ["search", "bait", "threshold", "everything"]) {
      this.part(id)?.addEventListener("input", () => this.filter());
    }
    this.part("previous").addEventListener("click", () => this.show(this.start - PAGE));
    this.part("next").addEventListener("click", () => this.show(this.start + PAGE));
    this.part("download").addEventListener("click", () => downloadRows(name, this.table, this.rows));
  }

  // A typed threshold takes the place of the method's own verdict.
  judge() {
    const [{ arrays }, [title, , isRate]] = [this.table, this.table.cutoff ?? []];
    const typed = this.part("threshold")?.value ?? "";
    if (!typed) return (row) => arrays.tier[row] === HIT;
    const scores = arrays[columnOf(this.table, title).array];
    const [limit] = scores.constructor.name.startsWith("Float") ? scores.constructor.of(+typed) : [+typed];
    const passes = (score) => (isRate ? score <= limit : score >= limit);
    return (row) => arrays.tier[row] !== OWN && passes(scores[row]);
  }

  // A row matches if any word is in any of its names, so that a pasted list of genes works.
  matcher() {
    const words = wordsOf(this.part("search"));
    if (!words.length) return () => true;
    const has = (name) => words.some((word) => name.toLowerCase().includes(word));
    const texts = this.columns.filter((column) => column.names);
    // A protein group is shown by one gene, and found by any.
    if (this.table.plotted) texts.push({ array: "prey", names: data.runs.genes });
    const found = texts.map(({ array, names }) => [this.table.arrays[array], names.map(has)]);
    return (row) => found.some(([codes, matches]) => matches[codes[row]]);
  }

  filter() {
    const [matches, bait] = [this.matcher(), this.table.baits?.indexOf(this.part("bait").value) ?? -1];
    const isOfBait = (row) => bait < 0 || this.table.arrays.bait[row] === bait;
    const matching = this.order.filter((row) => isOfBait(row) && matches(row));
    this.isHit = this.judge();
    this.rows = this.part("everything").checked ? matching : matching.filter(this.isHit);
    this.hidden = matching.length - this.rows.length;
    this.show(0);
  }

  sortBy(column, header) {
    const { names, isLowBest } = column;
    this.direction = this.sorted === column ? -this.direction : names || isLowBest ? 1 : -1;
    this.sorted = column;
    let keys = this.table.arrays[column.array];
    if (names) {
      const distinct = [...new Set(names)].sort(collator.compare);
      const ranks = new Map(distinct.map((name, rank) => [name, rank]));
      keys = Array.from(keys, (code) => ranks.get(names[code]));
    }
    const blank = (row) => Number(Number.isNaN(keys[row]));
    this.order.sort((a, b) => blank(a) - blank(b) || this.direction * (keys[a] - keys[b]) || a - b);
    for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
    this.filter();
  }

  line(row) {
    const kind = this.table.arrays.tier[row] === OWN ? "own" : this.isHit(row) ? "hit" : "weak";
    return tableRow(this.table, this.columns, row, kind);
  }

  show(start) {
    const { rows, hidden } = this;
    const end = Math.min(start + PAGE, rows.length);
    const [first, last, all, more] = [start + 1, end, rows.length, hidden].map((n) => n.toLocaleString("en"));
    this.start = start;
    this.element.tBodies[0].replaceChildren(...rows.slice(start, end).map((row) => this.line(row)));
    this.part("status").textContent =
      (rows.length ? `Rows ${first} to ${last} of ${all}.` : "No rows.") + (hidden ? ` “Show all” adds ${more}.` : "") +
      (this.element.querySelector("sup") ? ` ${CAUTION}` : "");
    this.part("previous").disabled = start === 0;
    this.part("next").disabled = end === rows.length;
  }
}
