// A value as a tree, with what differs from the step before marked.

const SMALL_TREE = 40; // leaves; a tree of so few starts with every branch open

function leafCount(value, most) {
  if (!isBranch(value)) return 1;
  let total = 0;
  for (const item of Object.values(value)) if ((total += leafCount(item, most - total)) > most) break;
  return total;
}

/**
 * `options.opened` maps the paths that the reader opened or closed, and outlives the tree.
 * `options.before` is undefined where there is nothing to compare with.
 */
function tree(value, meaning, options) {
  const isSmall = leafCount(value, SMALL_TREE) <= SMALL_TREE;
  const context = { ...options, isSmall, compares: options.before !== undefined };
  const rows = isBranch(value) && entriesOf(value).length
    ? branchRows(value, options.before, meaning, "", context)
    : [row(null, value, options.before, meaning, "", context)].filter(Boolean);
  return h("div.tree", {}, rows.length ? rows : h("p.note", {}, "Nothing changed."));
}

function branchRows(value, before, meaning, path, context) {
  const rows = meaning.entries(value).map(([key, item]) => {
    const child = meaning.at(key, item);
    const pointed = context.seen && pointedAt(key, item, [child.description, meaning.description], context.seen);
    return row(meaning.nameOf(key, child), item, childOf(before, key), child, `${path}/${key}`, context, pointed);
  });
  const gone = isRecord(before) && isRecord(value) ? Object.keys(before).filter((key) => !Object.hasOwn(value, key)) : [];
  rows.push(...gone.map((key) => h("div.row.changed", {}, h("span.key", {}, keyName(key)), h("span.was", {}, "gone"))));
  const widest = Math.max(...rows.map((each) => each?.querySelector(".key").textContent.length ?? 0));
  return rows.filter(Boolean).map((each) => (each.style.setProperty("--key", `${Math.min(widest, 22)}ch`), each));
}

function row(name, value, before, meaning, path, context, pointed) {
  const changed = context.compares && !isSame(value, before);
  if (context.onlyChanges && context.compares && !changed) return null;
  const mark = changed ? ".changed" : "";
  const key = name !== null && h("span.key", { title: meaning.description }, name);
  const hint = context.hints && name !== null && meaning.description && h("span.hint", {}, meaning.description);
  const names = pointed && h("span.names", {}, pointed.map((each) => h("span.label", {}, each)));
  const isFlat = Array.isArray(value) && !meaning.form.prefix?.length && value.length <= 16 &&
    value.every((each) => typeof each === "number");
  if (!isBranch(value) || isFlat || !entriesOf(value).length) {
    const shown = isBranch(value) ? h("span", {}, brief(value, meaning, 400, 1)) : leaf(value, before, meaning, changed);
    return h(`div.row${mark}`, {}, key, h("span.value", {}, shown, names), hint);
  }
  const isRenamed = ownName(value) !== ownName(before);
  const gist = changed && !isRenamed ? briefChanges(value, before, meaning, 200) : brief(value, meaning, 200);
  const summary = h(`summary.row${mark}`, {}, key, h("span.value.gist", {}, ownName(value) && (!changed || isRenamed) ? ownName(value) : gist), hint);
  const inside = h("div.branch");
  const draw = () => inside.childElementCount || put(inside, branchRows(value, before, meaning, path, context));
  const open = context.opened.get(path) ?? context.isSmall;
  const details = h("details", { open }, summary, inside);
  summary.addEventListener("click", () => {
    context.opened.set(path, !details.open);
    draw();
  });
  if (open) draw();
  return details;
}

function leaf(value, before, meaning, changed) {
  if (specialKind(value) === "tensor") return tensorView(value, changed ? before : undefined);
  if (specialKind(value) === "picture") {
    return [h("img.seen", { src: value.url, alt: "The tensor as a picture" }), h("span.was", {}, scalarText(value), value.shading)];
  }
  const text = scalarText(value);
  const named = meaning.form.labels?.find(([each]) => each === before)?.[1];
  const old = changed && before !== undefined && !isBranch(before) && (named ?? scalarText(before));
  return [
    h(typeof value === "string" ? "span.text" : "span", { title: typeof value === "number" && String(value) }, text),
    meaning.label && h("span.label", {}, meaning.label),
    old && old !== text && old.length + text.length < 60 && h("span.was", {}, `was ${old}`),
  ];
}

/** Its numbers, shaded by size: a row, a grid, or a grid for each of a few channels. */
function tensorView({ dtype, shape, values }, before) {
  const old = isSame(before?.shape, shape) ? before.values : values;
  const total = shape.reduce((product, size) => product * size, 1);
  const isWhole = values.length === total;
  const channels = isWhole && shape.length === 3 && shape[2] <= 4 ? shape[2] : 1;
  const columns = shape.length < 2 ? 0 : channels > 1 || shape[2] === 1 ? shape[1] : shape.at(-1);
  const grids = Array.from({ length: channels }, (_, channel) => {
    const places = [...values.keys()].filter((at) => at % channels === channel);
    const sizes = places.map((at) => Math.abs(Number(values[at])) || 0);
    const largest = Math.max(...sizes) || 1;
    const cells = places.map((at, index) =>
      h(isSame(values[at], old[at]) ? "span" : "span.changed",
        { title: `[${coordinates(at, shape)}] = ${scalarText(values[at], 7)}`, style: { "--shade": `${(38 * sizes[index]) / largest}%` } },
        typeof values[at] === "boolean" ? String(+values[at]) : scalarText(values[at], 3)));
    const grid = h(columns ? "span.cells.grid" : "span.cells", { style: { "--columns": columns } }, cells);
    return h("span.plane", {}, grid, channels > 1 && h("span.was", {}, `[:, :, ${channel}]`));
  });
  const part = !isWhole && `; the first ${number(values.length)} of ${number(total)}`;
  return [h("span.planes", {}, grids), h("span.was", {}, `${dtype} ${shape.join("×")}`, part)];
}

function coordinates(at, shape) {
  const found = [];
  for (const size of [...shape].reverse()) {
    found.unshift(at % size);
    at = Math.floor(at / size);
  }
  return found.join(", ");
}
