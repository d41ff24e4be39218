// A table that can be searched, filtered, sorted and downloaded.

const PAGE = 15;
const collator = new Intl.Collator("en", { numeric: true });

function valueOf(table, { array, names, isTruth }, row) {
  const value = table.arrays[array][row];
  return names ? names[value] : isTruth ? value === 1 : value;
}

function downloadRows(name, table, rows) {
  const cells = rows.map((row) => table.columns.map((column) => valueOf(table, column, row)));
  saveTable(name, [table.columns.map((column) => column.title), ...cells]);
}

class Grid {
  // Its controls have ids that begin with `prefix`.
  constructor(name, prefix) {
    this.table = data.tables[name];
    this.element = byId(name);
    this.part = (id) => byId(prefix + id);
    this.order = Array.from({ length: this.table.length }, (_, row) => row);
    for (const column of this.table.columns) {
      const header = element("th", "", column.names ? "" : "number");
      const button = header.appendChild(element("button"));
      for (const word of column.title.split(/(?<=[a-z\d])(?=[A-Z])/)) button.append(word, element("wbr"));
      header.title = column.meaning;
      header.addEventListener("click", () => this.sortBy(column, header));
      this.element.tHead.rows[0].append(header);
    }
    this.table.baits?.forEach((bait, code) => this.part("bait").add(new Option(bait, code)));
    for (const id of ["search", "bait", "threshold", "everything"]) {
      this.part(id)?.addEventListener("input", () => this.filter());
    }
    this.part("previous").addEventListener("click", () => this.show(this.start - PAGE));
    this.part("next").addEventListener("click", () => this.show(this.start + PAGE));
    this.part("download").addEventListener("click", () => downloadRows(name, this.table, this.rows));
    this.filter();
  }

  // A typed threshold takes the place of the method's own verdict.
  judge() {
    const { arrays, columns, cutoff } = this.table;
    const typed = this.part("threshold")?.value ?? "";
    if (!cutoff || typed === cutoff.value) return (row) => arrays.tier[row] === HIT;
    const scores = arrays[columns.find((column) => column.title === cutoff.column).array];
    const [limit] = scores.constructor.name.startsWith("Float") ? scores.constructor.of(+typed) : [+typed];
    const passes = (score) => typed === "" || (cutoff.isRate ? score <= limit : score >= limit);
    return (row) => arrays.tier[row] !== OWN && passes(scores[row]);
  }

  // A row matches if any word is in any of its names, so that a pasted list of genes works.
  matcher() {
    const words = this.part("search").value.toLowerCase().split(/[\s,]+/).filter(Boolean);
    if (!words.length) return () => true;
    const has = (name) => words.some((word) => name.toLowerCase().includes(word));
    const texts = this.table.columns.filter((column) => column.names);
    const found = texts.map(({ array, names }) => [this.table.arrays[array], names.map(has)]);
    return (row) => found.some(([codes, matches]) => matches[codes[row]]);
  }

  filter() {
    const [matches, bait] = [this.matcher(), this.part("bait")?.value ?? ""];
    const isOfBait = (row) => bait === "" || this.table.arrays.bait[row] === +bait;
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
    const { arrays, columns, ids } = this.table;
    const made = element("tr", "", arrays.tier[row] === OWN ? "own" : this.isHit(row) ? "hit" : "weak");
    for (const column of columns) {
      const value = valueOf(this.table, column, row);
      const text = column.names ? value : column.isTruth ? (value ? "yes" : "no") : format(value);
      const cell = element("td", text, column.names ? "" : "number");
      cell.dataset.column = column.title;
      cell.title = typeof value === "number" && text ? +value.toPrecision(7) : text;
      if (ids && column.title === "Gene") cell.replaceChildren(element("button", text));
      made.append(cell);
    }
    if (ids) made.addEventListener("click", () => showPrey(ids[arrays.prey[row]], this.runsOf(arrays.bait[row])));
    return made;
  }

  runsOf(bait) {
    return this.table.plotted.find((entry) => entry.bait === bait)?.runs ?? [];
  }

  show(start) {
    const { rows, hidden } = this;
    const end = Math.min(start + PAGE, rows.length);
    const [first, last, all, more] = [start + 1, end, rows.length, hidden].map((n) => n.toLocaleString("en"));
    this.start = start;
    this.element.tBodies[0].replaceChildren(...rows.slice(start, end).map((row) => this.line(row)));
    this.part("status").textContent =
      (rows.length ? `Rows ${first} to ${last} of ${all}.` : "No rows.") + (hidden ? ` “Show all” adds ${more}.` : "");
    this.part("previous").disabled = start === 0;
    this.part("next").disabled = end === rows.length;
  }
}
