// The Episodes of one environment version, as _listing.py wrote them, and the list of them.

const LIST_ROWS = 12;

const causeName = ({ failure, message, place }, room) => clip(message || failure, room) + (place ? ` · ${place}` : "");

class Section {
  constructor(data) {
    Object.assign(this, data);
    this.rows = data.rows.map(([number, name, group, task, score, reward, steps, ending, cause, hasSteps]) => ({
      number, name, group, task, score, reward, steps, cause, hasSteps,
      ending: data.endings[ending],
      failed: data.endings[ending].startsWith("failed"),
      value: data.isScored ? score : reward,
    }));
    this.byNumber = new Map(this.rows.map((row) => [row.number, row]));
  }

  /** The other Episodes on its task, the latest first. */
  twinsOf(row) {
    return this.rows.filter((each) => each.task === row.task && each !== row).reverse();
  }
}

class EpisodeList {
  constructor(section, onchoose, ongroup) {
    Object.assign(this, { section, onchoose, page: 0, chosen: [] });
    this.filters = { group: String(section.group), ending: "", text: "", held: false };
    this.order = { key: "value", sign: section.isScored && section.direction === "minimize" ? -1 : 1 };
    const filter = (name) => (value) => {
      this.filters[name] = value;
      this.arrange();
      if (name === "group") ongroup(value);
    };
    const endings = [
      ["", "Any ending"],
      ...(section.causes.length ? [["failed", "Any failure"]] : []),
      ...section.endings.slice(0, 50).map((each, at) => [`ending ${at}`, clip(each, 60)]),
      ...section.causes.map((each, at) => [`cause ${at}`, causeName(each, 60)]),
    ];
    const groups = [["", "All groups"], ...section.groups.map((each, at) => [at, clip(each.label, 60)])];
    const search = h("input", { type: "search", placeholder: "Index, id or error", "aria-label": "Search", oninput: () => filter("text")(search.value) });
    const isAllHeld = section.rows.every((row) => row.hasSteps);
    [this.head, this.body, this.pager] = [h("tr"), h("tbody"), h("div.pager")];
    this.node = h("div.browser.card", {},
      h("div.filters", {}, search,
        section.groups.length > 1 && Object.assign(select("Group", groups, filter("group")), { value: section.group }),
        select("Ending", endings, filter("ending")),
        !isAllHeld && checkbox("Only those with steps on this page", false, filter("held"))),
      h("table.episodes", {}, h("thead", {}, this.head), this.body), this.pager);
    this.arrange();
  }

  fits(row) {
    const { group, ending, text, held } = this.filters;
    const { causes, endings } = this.section;
    const [kind, at] = ending.split(" ");
    const word = text.trim().toLowerCase();
    const isIndex = /^#?\d+$/.test(word) && this.section.byNumber.has(Number(word.replace("#", "")));
    const mentions = (each) => each?.toLowerCase().includes(word);
    return (
      (group === "" || row.group === Number(group)) &&
      (!kind || (kind === "failed" ? row.failed : kind === "cause" ? row.cause === Number(at) : row.ending === endings[at])) &&
      (!word || (isIndex ? row.number === Number(word.replace("#", "")) : [row.name, row.ending, causes[row.cause]?.message].some(mentions))) &&
      (!held || row.hasSteps)
    );
  }

  arrange() {
    const { key, sign } = this.order;
    // One without a value goes with the worst if it failed, and otherwise last.
    const worst = this.section.isScored && this.section.direction === "minimize" ? Infinity : -Infinity;
    const value = (row) => row[key] ?? (row.failed ? worst : sign * Infinity);
    const compare = (one, other) => (value(one) < value(other) ? -sign : value(one) > value(other) ? sign : other.failed - one.failed);
    this.rows = this.section.rows.filter((row) => this.fits(row)).sort(compare);
    this.page = 0;
    const column = (name, label, classes) =>
      h(`th${classes}`, { "aria-sort": name === key && (sign > 0 ? "ascending" : "descending") },
        button(label, () => {
          this.order = { key: name, sign: name === key ? -sign : 1 };
          this.arrange();
          this.head.querySelector("[aria-sort] button").focus();
        }));
    put(this.head, column("number", "#", ".n"), column("ending", "Ending", ""), column("steps", "Steps", ".n"),
      column("value", this.section.isScored ? "Score" : "Return", ".n"));
    this.draw();
  }

  draw() {
    const start = this.page * LIST_ROWS;
    const shown = this.rows.slice(start, start + LIST_ROWS);
    put(this.body, shown.length ? shown.map((row) => this.row(row)) : h("tr", {}, h("td.quiet", { colspan: 4 }, "No Episode fits.")));
    const turn = (label, by, disabled) =>
      button(label, () => {
        this.page += by;
        this.draw();
      }, { disabled });
    put(this.pager, turn("Previous", -1, !start),
      h("span", {}, shown.length > 0 && `${number(start + 1)}–${number(start + shown.length)} of ${number(this.rows.length)}`),
      turn("Next", 1, start + LIST_ROWS >= this.rows.length));
  }

  row(row) {
    const { groups } = this.section;
    const classes = [this.chosen.includes(row) && "current", !row.hasSteps && "absent"].filter(Boolean).join(" ");
    const ending = row.ending.replace(/^(failed|terminated|truncated): /, "");
    return h("tr", { class: classes, title: !row.hasSteps && "Its steps are not on this page", onclick: () => this.onchoose(row) },
      h("td.n", {}, h("button", { type: "button", "aria-label": `Episode ${row.number}` }, String(row.number))),
      h("td", {}, h("span", { class: row.failed && "bad" }, ending), groups.length > 1 && this.filters.group === "" && h("small", {}, groups[row.group].title)),
      h("td.n.quiet", {}, number(row.steps)), h("td.n", {}, number(row.value)));
  }

  mark(rows) {
    this.chosen = rows;
    const at = this.rows.indexOf(rows[0]);
    if (at >= 0) this.page = Math.floor(at / LIST_ROWS);
    this.draw();
  }

  /** The row after the chosen one, or before it. */
  neighbour(by) {
    return this.rows[Math.max(this.rows.indexOf(this.chosen[0]) + by, 0)];
  }
}
