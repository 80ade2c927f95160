// Plays one Episode, or two on the same task side by side.

const VIEWS = { Conversation: ConversationView, Step: StepView, "All steps": TableView, Charts: TracksView };
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2.5 5 8l5.5 5.5 1.4-1.4L7.8 8l4.1-4.1z",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M5.5 2.5 11 8l-5.5 5.5-1.4-1.4L8.2 8 4.1 3.9z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
};
const icon = (name) => s("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, s("path", { d: ICONS[name] }));

class Episode {
  static async load(row) {
    const [data, film] = await Promise.all([block(`episode-${row.number}`), block(`film-${row.number}`)]);
    const spaces = data && (await block(`spaces-${data.spaces}`));
    return new Episode({ row, moments: [], ...data, film, spaces, isHeld: data !== null });
  }

  constructor(fields) {
    Object.assign(this, fields);
    let total = 0;
    /** The return so far at each moment. It is not known after a gap. */
    this.returns = this.moments.map(([step, , , reward], at) =>
      (total = total === null || step !== at || reward === null ? null : total + (reward ?? 0)));
  }

  /** The observation of the step before, if the page has it. */
  before(position) {
    const [now, earlier] = [this.moments[position], this.moments[position - 1]];
    return now && earlier?.[0] === now[0] - 1 ? earlier[1] : undefined;
  }

  missingBefore(position) {
    return position ? this.moments[position][0] - this.moments[position - 1][0] - 1 : 0;
  }

  observationMeaning(value) {
    return new Meaning(this.spaces.nodes, this.spaces.observation, value);
  }

  actionMeaning(value) {
    return new Meaning(this.spaces.nodes, this.spaces.action, value);
  }

  actionText(position) {
    const action = this.moments[position][2];
    return actionText(action, this.actionMeaning(action), this.before(position));
  }
}

class Player {
  /** `onmove` is told when the reader has chosen other Episodes, or has stopped at another step. */
  constructor(section, onmove) {
    Object.assign(this, { section, onmove, episodes: [], panes: [], steps: [0], at: 0, rate: 10, request: 0 });
    const control = (name, label, act) => button(icon(name), act, { "aria-label": label, title: label, class: name });
    this.toggle = control("play", "Play (space)", () => this.playOrPause());
    this.slider = h("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => this.go(Number(this.slider.value)) });
    this.marks = h("div.marks");
    this.counter = h("output");
    this.speed = select("Steps a second", [2, 5, 10, 30, 60].map((rate) => [rate, `${rate}/s`]), (rate) => (this.rate = Number(rate)));
    this.transport = h("div.transport", {},
      h("div.buttons", {},
        control("first", "First step (Home)", () => this.go(0)),
        control("back", "Step back (←)", () => this.go(this.at - 1)),
        this.toggle,
        control("forward", "Step forward (→)", () => this.go(this.at + 1)),
        control("last", "Last step (End)", () => this.go(Infinity))),
      h("div.timeline", {}, this.marks, this.slider), this.counter, this.speed);
    [this.heads, this.tabs, this.bodies] = [h("div.panes.heads"), h("div.tabs"), h("div.panes")];
    this.node = h("div.player.card", { tabindex: -1 }, this.heads, this.transport, this.tabs, this.bodies);
  }

  get step() {
    return this.steps[this.at];
  }

  async open(rows, step) {
    const request = ++this.request;
    const episodes = await Promise.all(rows.map(Episode.load));
    if (request !== this.request) return;
    this.pause();
    this.episodes = episodes;
    const steps = new Set(episodes.flatMap(({ moments }) => moments.map(([each]) => each)));
    this.steps = [...steps].sort((one, other) => one - other);
    this.transport.hidden = !steps.size;
    this.slider.max = Math.max(steps.size - 1, 0);
    this.speed.value = this.rate = steps.size > 150 ? 30 : steps.size > 30 ? 10 : 2;
    this.node.classList.toggle("beside", rows.length > 1);
    put(this.heads, episodes.map((each) => this.head(each)));
    this.drawMarks();
    const names = Object.keys(VIEWS).filter((name) => steps.size && (name !== "Conversation" || episodes.some((each) => each.conversation)));
    this.buttons = names.map((name) => button(name, () => this.look((this.chosenView = name))));
    put(this.tabs, this.buttons, this.twins(rows));
    const view = names.includes(this.chosenView) ? this.chosenView : names[0];
    // A failure is best read from where it happened.
    const start = rows.length === 1 && rows[0].failed && view !== "Conversation" ? Infinity : 0;
    this.at = this.placeOf(step ?? start);
    this.look(view);
  }

  head({ row, headline, note, whyNoFilm, hasMorePictures, isHeld, moments, film }) {
    const { section } = this;
    const figure = (name, value) => value !== null && h("span", {}, `${name} `, h("b", {}, number(value)));
    const command = h("code.command", {}, `--episode ${section.rows.some((each) => each.name === String(row.number)) ? `'#${row.number}'` : row.number}`);
    const cause = section.causes[row.cause];
    const isCut = moments.length > 0 && moments.length <= row.steps;
    const isThinned = film?.frames.length <= row.steps;
    const remarks = [
      note ?? (!isHeld && "Its steps are not on this page."),
      isCut && `The page has ${number(moments.length - 1)} of its steps.`,
      isThinned && `${number(film.frames.length)} of its steps have a picture.`,
      whyNoFilm && `No pictures: ${whyNoFilm}.`,
    ].filter(Boolean);
    const isPartial = !section.asked.includes(row.number) && (!moments.length || isCut || isThinned || hasMorePictures);
    return h("div.head", {},
      h("h4", {}, h("span.quiet", {}, `#${row.number}`), section.groups[row.group].label,
        h(row.failed ? "span.tag.bad" : "span.tag", {}, row.ending)),
      h("p.facts", {}, figure("Score", row.score), number(row.reward) !== number(row.score) && figure("Return", row.reward),
        figure("Steps", row.steps), h("code", {}, row.name)),
      (headline || cause) && h("p.cause-line", {}, headline || `As in #${cause.example}: ${cause.message}`),
      (remarks.length > 0 || isPartial) && h("p.note", {}, remarks.join(" "), isPartial && [" For more, write the report again with ", command, "."]));
  }

  /** The choice of another Episode on the same task. */
  twins([row, beside]) {
    const others = this.section.twinsOf(row).filter((each) => each.hasSteps || each === beside);
    if (!others.length) return null;
    const label = (each) => `Beside #${each.number} ${this.section.groups[each.group].title} (${number(each.score ?? each.reward)})`;
    const options = [["", beside ? "Show one" : `Side by side… (${others.length})`], ...others.map((each) => [each.number, label(each)])];
    const choice = select("Watch beside another Episode on this task", options, async (chosen) => {
      await this.open([row, ...others.filter((each) => String(each.number) === chosen)], this.step);
      this.node.focus({ preventScroll: true });
      this.onmove();
    });
    choice.value = beside?.number ?? "";
    return choice;
  }

  /** Over the slider: where the first Episode had an error, or a reward other than its usual one. */
  drawMarks() {
    const moments = this.episodes[0].moments.slice(1);
    const usual = moments.map((each) => each[3]).sort()[moments.length >> 1];
    const rewarded = moments.filter((each) => each[3] && each[3] !== usual);
    const marked = [...(rewarded.length <= 80 ? rewarded : []), ...moments.filter((each) => each[5] || each[6]).slice(0, 200)];
    put(this.marks, marked.map(([step, , , reward, , error, refusal]) =>
      h(error || refusal || reward < 0 ? "i.bad" : "i.good", { style: { left: `${(100 * this.placeOf(step)) / this.slider.max}%` } })));
  }

  look(name) {
    this.buttons.forEach((each) => each.setAttribute("aria-pressed", each.textContent === name));
    this.panes = this.episodes.map((episode) => {
      if (!episode.moments.length) return { node: endingBox(episode) };
      return new (name === "Conversation" && !episode.conversation ? TableView : VIEWS[name])(episode, this);
    });
    put(this.bodies, this.panes.map((each, at) =>
      h("div.pane", {}, this.panes.length > 1 && h("h5.whose", {}, `#${this.episodes[at].row.number} ${this.section.groups[this.episodes[at].row.group].title}`), each.node)));
    this.show();
  }

  show(scrolls = true) {
    if (!this.steps.length) return;
    this.slider.value = this.at;
    put(this.counter, h("span.wide-only", {}, "Step "), h("b", {}, number(this.step)), ` of ${number(this.steps.at(-1))}`);
    this.panes.forEach((pane, at) => pane.show?.(Math.max(lastUpTo(this.episodes[at].moments, this.step), 0), scrolls));
  }

  placeOf(step) {
    return Math.max(this.steps.findLastIndex((each) => each <= step), 0);
  }

  seek(step, scrolls) {
    this.go(this.placeOf(step), scrolls);
  }

  go(at, scrolls) {
    this.pause();
    this.at = clamp(at, 0, this.steps.length - 1);
    this.show(scrolls);
    this.onmove();
  }

  playOrPause() {
    if (this.timer) return this.go(this.at);
    if (this.at >= this.steps.length - 1) this.go(0);
    let [then, owed] = [performance.now(), 0];
    const tick = (now) => {
      owed += (clamp(now - then, 0, 250) / 1000) * this.rate;
      then = now;
      if (this.at + owed >= this.steps.length - 1) return this.go(Infinity);
      if (owed >= 1) {
        this.at += Math.floor(owed);
        owed %= 1;
        this.show();
      }
      this.timer = requestAnimationFrame(tick);
    };
    this.timer = requestAnimationFrame(tick);
    put(this.toggle, icon("pause")).setAttribute("aria-label", "Pause (space)");
  }

  pause() {
    if (!this.timer) return;
    cancelAnimationFrame(this.timer);
    this.timer = null;
    put(this.toggle, icon("play")).setAttribute("aria-label", "Play (space)");
  }
}
