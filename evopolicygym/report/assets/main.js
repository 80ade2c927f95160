// Puts a viewer in each section, and connects the keyboard, the address and the page's buttons.

const KEYS = "← → step (Shift: 10) · space play · Home End · J K next and previous Episode";

class Viewer {
  constructor(node, data) {
    this.section = new Section(data);
    this.node = node;
    this.player = new Player(this.section, () => this.remember());
    this.list = new EpisodeList(this.section, (row) => this.watch([row.number]), (group) => this.drawPicks(group));
    this.picks = h("div.picks");
    this.drawPicks(data.group);
    put(node, this.picks, h("div.workbench", {}, this.list.node, h("div.stage", {}, this.player.node, h("p.note.keys", {}, KEYS))));
    for (const name of ["pointerdown", "focusin"]) node.addEventListener(name, () => (active = this));
  }

  drawPicks(group) {
    const { section } = this;
    const ranks = group === "" ? section.ranks : section.groups[group].ranks;
    const pick = (number_, classes, ...label) =>
      section.byNumber.has(number_) && h(`button.pick${classes}`, { type: "button", "data-number": number_, onclick: () => this.watch([number_]) }, label);
    const value = (at) => h("b", {}, number(section.byNumber.get(at)?.value));
    put(this.picks,
      section.asked.map((at) => pick(at, "", `#${at}, as requested`)),
      Object.entries(ranks).map(([rank, at]) => pick(at, "", rank, value(at))),
      section.causes.map((each) => pick(each.example, ".bad", causeName({ ...each, message: each.message.match(/^[\w.]*?(\w+):/)?.[1] ?? each.failure }, 30), h("b", {}, `×${number(each.count)}`))));
    this.markPicks();
  }

  markPicks() {
    const shown = String(this.list?.chosen[0]?.number);
    for (const each of this.picks.children) each.setAttribute("aria-pressed", each.dataset.number === shown);
  }

  async open(numbers, step) {
    const rows = numbers.map((each) => this.section.byNumber.get(each)).filter(Boolean);
    if (!rows.length) return;
    this.list.mark(rows);
    this.markPicks();
    await this.player.open(rows, step);
  }

  /** Open them at the reader's wish, and bring them into view. */
  async watch(numbers, step) {
    active = this;
    await this.open(numbers, step);
    const { top } = this.player.node.getBoundingClientRect();
    if (top < 0 || top > innerHeight - 300) this.player.node.scrollIntoView({ block: "start" });
    this.player.node.focus({ preventScroll: true });
    this.remember();
  }

  /** The address names what is shown, so that it can be passed on. */
  remember() {
    const rows = this.player.episodes.map((each) => each.row);
    if (rows.length !== this.list.chosen.length || rows.at(-1) !== this.list.chosen.at(-1)) this.list.mark(rows);
    const address = `#episode=${rows.map((row) => row.number)}&step=${this.player.step ?? 0}`;
    clearTimeout(pendingAddress); // browsers limit how often the address may change
    pendingAddress = setTimeout(() => history.replaceState(null, "", address), 150);
  }

  /** Whether the key was one of the viewer's. Those that scroll the page need the focus in it. */
  press({ key, shiftKey, target }) {
    const { player, list } = this;
    const stride = shiftKey ? 10 : 1;
    const turn = (by) => list.neighbour(by) && this.watch([list.neighbour(by).number]);
    const keys = {
      ArrowLeft: () => player.go(player.at - stride),
      ArrowRight: () => player.go(player.at + stride),
      j: () => turn(1),
      k: () => turn(-1),
    };
    if (this.node.contains(target)) Object.assign(keys, { Home: () => player.go(0), End: () => player.go(Infinity) });
    if (this.node.contains(target) && !target.matches("button, summary, [type=checkbox]")) keys[" "] = () => player.playOrPause();
    const act = keys[key.length === 1 ? key.toLowerCase() : key];
    act?.();
    return Boolean(act);
  }
}

let active, pendingAddress;
const viewers = await Promise.all(
  [...document.querySelectorAll("[data-section]")].map(async (node) => new Viewer(node, await block(`section-${node.dataset.section}`))));
const watch = (numbers, step) => viewers.find((each) => each.section.byNumber.has(numbers[0]))?.watch(numbers, step);

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const step = asked.has("step") ? Number(asked.get("step")) : undefined;
  return asked.has("episode") && watch(asked.get("episode").split(",").slice(0, 2).map(Number), step);
}

addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select, [type=search]")) return;
  const isInView = ({ node }) => node.getBoundingClientRect().bottom > 0 && node.getBoundingClientRect().top < innerHeight;
  if ([active, ...viewers].find((each) => each && isInView(each))?.press(event)) event.preventDefault();
});
for (const each of document.querySelectorAll("[data-watch]")) {
  each.addEventListener("click", () => watch(each.dataset.watch.split(",").map(Number)));
}
await Promise.all([
  ...viewers.map((each) => each.open([each.section.first])),
  ...[...document.querySelectorAll("[data-programs]")].map(showPrograms),
]);
await followAddress();
document.body.dataset.ready = "";
