// An Episode's numbers and choices over time.

const MOST_TRACKS = 12;
const MOST_LANES = 8;
const TRACK_POINTS = 600;

/** The numbers, flags and short texts in a value, each with its name and the way to it. */
function* leaves(value, meaning, path = [], name = "") {
  if (specialKind(value) === "tensor") {
    for (const at of value.values.length <= 64 ? value.values.keys() : []) {
      yield { path: [...path, "values", at], name: `${name}[${coordinates(at, value.shape)}]` };
    }
  } else if (isBranch(value)) {
    for (const [key, item] of meaning.entries(value).slice(0, 64)) {
      const child = meaning.at(key, item);
      const own = meaning.nameOf(key, child);
      yield* leaves(item, child, [...path, key], own === String(key) && Array.isArray(value) ? `${name}[${key}]` : name ? `${name}.${own}` : own);
    }
  } else if (value !== null && !specialKind(value)) {
    yield { path, name, isNamed: Boolean(meaning.form.labels || meaning.form.values), meaning };
  }
}

/** The tracks that change, those nearest the top first, and how many more there are. */
function tracksOf(values, meaningOf, title) {
  const found = new Map();
  const sample = values.filter((each, at) => each !== undefined && (at === 1 || at % Math.ceil(values.length / 16) === 0));
  for (const value of sample) {
    for (const each of leaves(value, meaningOf(value))) {
      if (found.size >= 300) break;
      found.set(JSON.stringify(each.path), each);
    }
  }
  const tracks = [...found.values()].map(({ path, name, isNamed, meaning }) => {
    const column = values.map((value) => path.reduce((inner, key) => inner?.[key], value));
    const known = column.map((each) => (["number", "string", "boolean"].includes(typeof each) ? each : null));
    const distinct = new Set(known.filter((each) => each !== null));
    const isLine = [...distinct].every((each) => typeof each === "number") && !(isNamed && distinct.size <= MOST_LANES);
    const isFreeText = !isLine && distinct.size > MOST_LANES && 2 * distinct.size > known.length;
    const label = (value) => meaning?.form.labels?.find(([each]) => each === value)?.[1] ?? scalarText(value);
    return distinct.size > 1 && !isFreeText && { name: name || title, values: known, isLine, label, depth: path.length };
  }).filter(Boolean);
  const shown = [...tracks].sort((one, other) => one.depth - other.depth).slice(0, MOST_TRACKS);
  return [tracks.filter((each) => shown.includes(each)), tracks.length - shown.length];
}

/** A long track keeps the extremes of each stretch. No line is drawn across missing steps. */
function linePath(steps, values, end) {
  const known = values.filter((each) => each !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const y = (value) => (high > low ? 95 - (90 * (value / 2 - low / 2)) / (high / 2 - low / 2) : 50).toFixed(1);
  let [path, stretch] = ["", null];
  const flush = () => {
    if (stretch) path += `${stretch.joined ? "L" : "M"}${stretch.from} ${y(stretch.low)}V${y(stretch.high)}H${stretch.to}`;
  };
  values.forEach((value, at) => {
    if (value === null) return;
    const joined = at > 0 && values[at - 1] !== null && steps[at] === steps[at - 1] + 1;
    if (joined && steps[at] - stretch.from < end / TRACK_POINTS) {
      Object.assign(stretch, { low: Math.min(stretch.low, value), high: Math.max(stretch.high, value), to: steps[at] + 1 });
    } else {
      flush();
      stretch = { joined, from: steps[at], to: steps[at] + 1, low: value, high: value };
    }
  });
  flush();
  return { path, low, high };
}

class TracksView {
  constructor(episode, player) {
    Object.assign(this, { episode, player, rows: [] });
    const { moments } = episode;
    this.steps = moments.map(([step]) => step);
    this.end = this.steps.at(-1) + 1;
    const parts = ["task", "process", "safety", "cost"].filter((name) => moments.some((each) => each[4]?.[name]));
    const line = (name, values) => ({ name, values, isLine: true });
    const earned = [
      ...(parts.some((name) => name !== "task") ? parts : []).map((name) => line(name, moments.map((each) => (each[0] ? (each[4]?.[name] ?? 0) : null)))),
      line("reward", moments.map((each) => each[3] ?? null)),
      line("return so far", episode.returns),
    ].filter(({ values }) => values.some((each) => each !== null));
    const panels = [
      ["Observation", ...tracksOf(moments.map((each) => each[1]), (value) => episode.observationMeaning(value), "observation")],
      ["Action", ...tracksOf(moments.map((each) => (each[0] ? each[2] : undefined)), (value) => episode.actionMeaning(value), "action")],
      ["Reward", earned, 0],
    ];
    this.node = h("div.tracks", {}, panels.map(([title, tracks, more]) => tracks.length > 0 && [
      h("h5", {}, title, more > 0 && h("small", {}, `and ${number(more)} more that change`)),
      tracks.map((track) => this.track(track, title)),
    ]), h("p.note", {}, `Steps 0 to ${number(this.end - 1)}. What never changes is not drawn. Click a chart to go to a step.`));
  }

  track(track, title) {
    const [marks, keys] = track.isLine ? this.line(track, title) : this.lanes(track);
    const onclick = ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      this.player.seek(Math.floor(((clientX - left) / width) * this.end));
    };
    const chart = s("svg", { viewBox: `0 0 ${this.end} 100`, preserveAspectRatio: "none", "aria-hidden": "true" }, marks);
    const now = h("b");
    this.rows.push([track, now]);
    return h("div.track", {}, h("div.name", {}, h("code", {}, track.name), now),
      h("div.trace", { onclick, style: { "--lanes": Math.max(keys.length, 2) } }, chart), h("div.range", {}, keys));
  }

  line({ values }, title) {
    const { path, low, high } = linePath(this.steps, values, this.end);
    return [s("path", { d: path, class: title === "Reward" ? "line reward" : "line" }), [...new Set([high, low])].map((each) => h("span", {}, number(each, 3)))];
  }

  lanes({ values, label }) {
    const counts = new Map();
    for (const value of values) if (value !== null) counts.set(value, (counts.get(value) ?? 0) + 1);
    const common = [...counts.keys()].sort((one, other) => counts.get(other) - counts.get(one));
    const lanes = common.slice(0, MOST_LANES - (common.length > MOST_LANES)).sort();
    const names = [...lanes.map(label), ...(lanes.length < common.length ? ["others"] : [])];
    const height = 100 / names.length;
    const paths = names.map(() => "");
    values.forEach((value, at) => {
      const lane = lanes.includes(value) ? lanes.indexOf(value) : lanes.length;
      if (value !== null) paths[lane] += `M${this.steps[at]} ${(lane + 0.12) * height}h1v${0.76 * height}h-1z`;
    });
    const colour = (lane) => ({ color: `var(--c${lane})` });
    return [paths.map((d, lane) => s("path", { d, class: "lane", style: colour(lane) })),
      names.map((name, lane) => h("span", { title: name, style: colour(lane) }, name))];
  }

  show(position) {
    this.node.style.setProperty("--at", `${(100 * (this.steps[position] + 0.5)) / this.end}%`);
    for (const [{ values, isLine, label }, now] of this.rows) {
      const value = values[position];
      put(now, value === null ? "" : isLine ? number(value) : clip(label(value), 40));
    }
  }
}
