// The page's scripts are joined into one module, in the order of `SCRIPTS` in _page.py.
// Text reaches the document only through `h` and `s`, as text nodes; nothing is parsed as markup.

function fillNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((each) => node.style.setProperty(...each));
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** Replace a node's children. Arrays are flattened, and null, false and "" are left out. */
function put(node, ...children) {
  const kept = children.flat(Infinity).filter((each) => each != null && each !== false && each !== "");
  node.replaceChildren(...kept);
  return node;
}

/** An HTML element: h("p.note.bad", {title: "…"}, "text", child). */
function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = fillNode(document.createElement(tag), attributes, children);
  if (classes.length) node.classList.add(...classes);
  return node;
}

/** An SVG element. */
function s(tag, attributes = {}, ...children) {
  return fillNode(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** `options` are pairs of a value and its label. */
function select(label, options, onchange) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, choices);
}

function checkbox(label, checked, onchange) {
  const box = h("input", { type: "checkbox", checked, onchange: () => onchange(box.checked) });
  return h("label.check", {}, box, label);
}

/** As `number` in _text.py: so many significant digits, but every digit before the point. */
function number(value, digits = 4) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const decimals = size ? Math.max(digits - 1 - Math.floor(Math.log10(size)), 0) : 0;
  const text =
    size && (size < 1e-4 || size >= 1e15)
      ? String(Number(value.toPrecision(digits)).toExponential())
      : (value + 0).toLocaleString("en-US", { maximumFractionDigits: decimals });
  return text.replace("-", "−");
}

const signed = (value) => (value > 0 ? "+" : "") + number(value);
const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** The position of the last item whose first entry is at most `step`, or -1. */
function lastUpTo(items, step) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle][0] <= step) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A block of data, which _blocks.py wrote as JSON, gzip and base64. Null if the page has none. */
async function block(name) {
  const text = document.getElementById(`data-${name}`)?.textContent;
  if (!text) return null;
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
