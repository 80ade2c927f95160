// Observations and actions, as _values.py encodes them, and their names, from _names.py.

/** "tensor", "picture", "number" (as text) or "note" for what JSON has no form of. */
const specialKind = (value) => (value !== null && typeof value === "object" ? value.$ : undefined);
const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value) && !value.$;
const isBranch = (value) => isRecord(value) || Array.isArray(value);
const keyName = (key) => (key.startsWith("$") ? key.slice(1) : key);
const entriesOf = (value) => (Array.isArray(value) ? [...value.entries()] : Object.entries(value));
const childOf = (value, key) => (isBranch(value) && Object.hasOwn(value, key) ? value[key] : undefined);
const isSame = (one, other) =>
  one === other || (typeof one === "object" && JSON.stringify(one) === JSON.stringify(other));

const NO_FORM = {};

/** What a space says of the value in one place. */
class Meaning {
  constructor(nodes, index, value) {
    this.nodes = nodes;
    const node = nodes[index] ?? { forms: [] };
    this.form = node.forms.find((form) => this.fits(form, value)) ?? NO_FORM;
    this.title = node.title ?? this.form.title;
    this.description = this.form.description ?? node.description;
    /** The name of an enumerated value. */
    this.label = this.form.labels?.find(([each]) => each === value)?.[1];
  }

  fits(form, value) {
    if (form.values) return form.values.some((each) => isSame(each, value));
    if (!isRecord(value)) {
      const kind = Array.isArray(value) ? "array" : (specialKind(value) ?? typeof value);
      return form.kind === (kind === "picture" ? "tensor" : kind);
    }
    return form.kind === "object" && form.tags.every(([key, tag]) => isSame(value[key], tag));
  }

  at(key, value) {
    const { prefix, items, properties, others } = this.form;
    const index = typeof key === "number" ? (prefix?.[key] ?? items) : (childOf(properties, key) ?? others);
    return new Meaning(this.nodes, index, value);
  }

  /** A record's fields come in the order of its space, and any others after them. */
  entries(value) {
    const entries = entriesOf(value);
    if (!this.form.properties || !isRecord(value)) return entries;
    const order = Object.keys(this.form.properties);
    const place = ([key]) => order.indexOf(key) + 1 || Infinity;
    return entries.sort((one, other) => place(one) - place(other) || 0);
  }

  /** An item goes by its title, where the space gives each item its own. */
  nameOf(key, child) {
    if (typeof key === "string") return keyName(key);
    return (key < (this.form.prefix?.length ?? 0) && child.title) || String(key);
  }
}

function scalarText(value, digits = 5) {
  switch (specialKind(value)) {
    case "tensor":
    case "picture":
      return `${value.dtype} ${value.shape.join("×") || "scalar"}`;
    case "number":
    case "note":
      return value.text;
  }
  if (typeof value !== "number") return value === "" ? '""' : String(value);
  return Number.isSafeInteger(value) ? String(value).replace("-", "−") : number(value, digits);
}

/** What a thing is called, if it says. */
function ownName(value) {
  if (!isRecord(value)) return undefined;
  return ["name", "title", "label"].map((key) => value[key]).find((each) => typeof each === "string" && each);
}

/** One line of about `room` characters. A large value is never walked whole. */
function brief(value, meaning, room = 160, depth = 0) {
  if (specialKind(value) === "tensor" && value.values.length <= 16) {
    return `[${value.values.map((each) => scalarText(each, 4)).join(", ")}]`;
  }
  if (!isBranch(value)) {
    const text = clip(scalarText(value, 4), room);
    return meaning.label ? `${text} (${meaning.label})` : text;
  }
  if (depth && ownName(value)) return ownName(value);
  const pieces = [];
  for (const [key, item] of meaning.entries(value)) {
    if (room <= 0) {
      pieces.push("…");
      break;
    }
    const child = meaning.at(key, item);
    const name = meaning.nameOf(key, child);
    const text = brief(item, child, Math.max(room, 20), depth + 1);
    pieces.push(typeof key === "number" && name === String(key) ? text : `${name}: ${text}`);
    room -= pieces.at(-1).length + 2;
  }
  const text = pieces.join(", ");
  return Array.isArray(value) ? (depth || !text ? `[${text}]` : text) : depth || !text ? `{${text}}` : text;
}

/** Of a record, only the fields that differ from `before`, at any depth. */
function changesIn(value, before) {
  if (!isRecord(value) || !isRecord(before) || ownName(value) !== ownName(before)) return value;
  const changed = Object.entries(value).filter(([key, item]) => !isSame(item, childOf(before, key)));
  return Object.fromEntries(changed.map(([key, item]) => [key, changesIn(item, childOf(before, key))]));
}

/** As `brief`, of the changes. With `lines`, each of so many fields has a line and the room to itself. */
function briefChanges(value, before, meaning, room, lines = 0) {
  if (!isRecord(value)) return brief(value, meaning, room);
  const fields = meaning.entries(changesIn(value, before));
  if (!fields.length) return before === undefined ? "{}" : "no change";
  if (!lines || fields.every(([, item]) => !isBranch(item))) return brief(Object.fromEntries(fields), meaning, room);
  const line = ([key, item]) => `${keyName(key)}: ${clip(brief(item, meaning.at(key, value[key]), room / 2), room / 2)}`;
  return [...fields.slice(0, lines).map(line), ...(fields.length > lines ? ["…"] : [])].join("\n");
}

/**
 * The things that an action's field points at, by name.
 *
 * That takes a field called `index` or `indices`, or ending so, whose description (or else its
 * action's) names one list of the observation in backticks, as in "Buy one of `shop.cards`".
 */
function pointedAt(key, value, descriptions, observation) {
  const indices = [value].flat();
  if (!/(^|_)(index|indices)$/.test(key) || !indices.every(Number.isInteger)) return null;
  const follow = ([, path]) => path.split(".").reduce(childOf, observation);
  const lists = descriptions
    .map((text) => [...(text ?? "").matchAll(/`([\w.]+)`/g)].map(follow).filter(Array.isArray))
    .find((found) => found.length);
  if (lists?.length !== 1 || !indices.every((index) => index in lists[0])) return null;
  const nameless = new Meaning([], 0);
  return indices.map((index) => ownName(lists[0][index]) ?? brief(lists[0][index], nameless, 40));
}

/** An action in one line, with the names of what it points at in the observation before it. */
function actionText(action, meaning, before, room = 200) {
  if (!isRecord(action)) return brief(action, meaning, room);
  const tags = (meaning.form.tags ?? []).map(([key]) => key);
  const rest = meaning.entries(action).filter(([key]) => !tags.includes(key));
  const fields = rest.map(([key, item]) => {
    const child = meaning.at(key, item);
    const names = pointedAt(key, item, [child.description, meaning.description], before);
    if (names) return names.join(", ");
    if (key === "arguments") return entriesOf(item ?? {}).length ? brief(item, child, room) : "";
    return `${keyName(key)}: ${brief(item, child, room, 1)}`;
  });
  return [...tags.map((key) => scalarText(action[key])), ...fields].filter(Boolean).join(" · ") || "{}";
}
