// What differs between any two Programs of a Run, whose files _programs.py wrote as numbered lines.

const MOST_EDITS = 1000;
const CONTEXT_LINES = 3;
const LINES_AT_ONCE = 400;
const LONGEST_STRETCH = 120; // characters of a line that are the same on both sides
const MARKS_AT_ONCE = 300;

/** Myers' shortest edit script, as a sign for each item: " ", "-" or "+". Null past MOST_EDITS. */
function shortestEdits(old, now) {
  const rounds = [];
  let reach = new Int32Array(2 * MOST_EDITS + 3);
  const centre = MOST_EDITS + 1;
  const goesDown = (ends, k, d) => k === -d || (k !== d && ends[centre + k - 1] < ends[centre + k + 1]);
  for (let d = 0; d <= MOST_EDITS; d++) {
    rounds.push(reach);
    reach = reach.slice();
    for (let k = -d; k <= d; k += 2) {
      let x = goesDown(reach, k, d) ? reach[centre + k + 1] : reach[centre + k - 1] + 1;
      while (x < old.length && x - k < now.length && old[x] === now[x - k]) x++;
      reach[centre + k] = x;
      if (x < old.length || x - k < now.length) continue;
      let signs = "";
      for (; d > 0; d--) {
        const isAdded = goesDown(rounds[d], k, d);
        k += isAdded ? 1 : -1;
        const from = rounds[d][centre + k];
        signs = (isAdded ? "+" : "-") + " ".repeat(x - from - !isAdded) + signs;
        x = from;
      }
      return " ".repeat(x) + signs;
    }
  }
  return null;
}

/** Runs of [items that are the same, items removed, items added]. */
function differences(old, now) {
  const byPlace = () => old.map((each, at) => (each === now[at] ? " " : "-+")).join("");
  const signs = shortestEdits(old, now) ?? (old.length === now.length ? byPlace() : "-".repeat(old.length) + "+".repeat(now.length));
  let [x, y] = [0, 0];
  return [...signs.matchAll(/( *)([-+]*)/g)].filter(([all]) => all).map(([, same, edits]) => {
    const removed = edits.replaceAll("+", "").length;
    const kept = old.slice(x, (x += same.length));
    y += same.length;
    return [kept, old.slice(x, (x += removed)), now.slice(y, (y += edits.length - removed))];
  });
}

/** The first `most` nodes, and a button that adds as many again. */
function inTurns(items, most, draw, noun, start = 0) {
  const nodes = items.slice(start, start + most).map(draw);
  const rest = items.length - start - most;
  const more = rest > 0 && button(`Show more (${count(rest, noun)} left)`, () =>
    more.replaceWith(...inTurns(items, most, draw, noun, start + most).flat(Infinity).filter(Boolean)));
  return [nodes, more];
}

/** One side (1 is the old, 2 the new) of a changed line. Only what is the same is ever folded. */
function markedLine(runs, side) {
  const fold = (text) => {
    if (text.length <= LONGEST_STRETCH) return text;
    const folded = button(`⋯ ${number(text.length - 80)} the same ⋯`, () => folded.replaceWith(text.slice(40, -40)));
    return [text.slice(0, 40), folded, text.slice(-40)];
  };
  const draw = (run) => [fold(run[0].join("")), run[side].length > 0 && h("mark", {}, run[side].join(""))];
  return inTurns(runs, MARKS_AT_ONCE, draw, "change");
}

function lineDiff(runs, texts) {
  const words = (line) => texts[line].match(/[\w.]+|\s+|[^]/gu) ?? [];
  const lines = [];
  const add = (kind, sign, content) => lines.push(() => h(`span.${kind}`, {}, sign, content()));
  const plain = (line) => () => inTurns(texts[line].match(/[^]{1,2000}/gu) ?? [], 1, String, "piece");
  let place = 1;
  runs.forEach(([same, removed, added], at) => {
    const head = at ? CONTEXT_LINES : 0;
    const tail = removed.length + added.length ? CONTEXT_LINES : 0;
    const isFolded = same.length > head + tail;
    place += same.length;
    for (const line of isFolded ? same.slice(0, head) : same) add("same", " ", plain(line));
    if (isFolded && tail) {
      const label = `line ${number(place - tail)}`;
      add("hunk", "⋯ ", () => label);
      for (const line of same.slice(-tail)) add("same", " ", plain(line));
    }
    const inner = [];
    const marked = (index, side) => () => markedLine((inner[index] ??= differences(words(removed[index]), words(added[index]))), side);
    const isPaired = (index) => index < removed.length && index < added.length &&
      (removed.length === added.length || texts[added[index]].length > LONGEST_STRETCH);
    removed.forEach((line, index) => add("removed", "-", isPaired(index) ? marked(index, 1) : plain(line)));
    added.forEach((line, index) => add("added", "+", isPaired(index) ? marked(index, 2) : plain(line)));
    place += added.length;
  });
  return h("pre.diff", {}, inTurns(lines, LINES_AT_ONCE, (draw) => draw(), "line"));
}

function fileDiff(name, old, now, texts) {
  const state = !old ? "new" : !now ? "deleted" : "";
  const sizes = `from ${number(old?.size ?? 0)} to ${count(now?.size ?? 0, "byte")}`;
  const heading = (...rest) => h("h5", {}, h("code", {}, name), state && h("span.tag", {}, state), rest);
  const why = old?.why ?? now?.why;
  if (why) return [heading(), h("p.note", {}, `It differs, ${sizes}. ${why}`)];
  const runs = differences(old?.lines ?? [], now?.lines ?? []);
  const [removed, added] = [1, 2].map((side) => runs.reduce((sum, run) => sum + run[side].length, 0));
  if (!removed && !added) return [heading(), h("p.note", {}, state ? "It is empty." : `Only its line endings differ: ${sizes}.`)];
  return [heading(h("span.good", {}, `+${number(added)}`), h("span.bad", {}, `−${number(removed)}`)), lineDiff(runs, texts)];
}

async function showPrograms(node) {
  const { programs, files, lines, selected } = await block("programs");
  const output = h("div.changes");
  const options = programs.map(({ label }, at) => [at, label]);
  const [from, to] = ["From", "To"].map((label) => select(label, options, draw));
  function draw() {
    const [old, now] = [from, to].map(({ value }) => new Map(programs[value].files.map(([name, at]) => [name, files[at]])));
    const names = [...new Set([...old.keys(), ...now.keys()])].sort().filter((name) => old.get(name) !== now.get(name));
    const one = (name) => fileDiff(name, old.get(name), now.get(name), lines);
    put(output, names.length ? inTurns(names, 40, one, "file") : h("p.note", {}, "The files are the same."));
  }
  for (const each of document.querySelectorAll("[data-changes]")) {
    const at = programs.findIndex(({ label }) => label === each.dataset.changes);
    each.hidden = at < 1;
    each.addEventListener("click", () => {
      [from.value, to.value] = [at - 1, at];
      draw();
      node.scrollIntoView({ block: "start" });
    });
  }
  to.value = selected;
  put(node, h("div.filters", {}, h("label", {}, "From ", from), h("label", {}, "to ", to)), output);
  draw();
}
