// The page's data, and small tools for making elements and wording figures.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

// Strings become text nodes, never markup. `name` may carry classes: "p.hint".
function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const panel = (title, ...children) => el("div.panel", {}, el("h3", {}, title), children);
const heading = (title, ...hint) => [el("h2", {}, title), el("p.hint", {}, hint)];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const addUp = (lists) => lists.reduce((total, list) => list.map((value, n) => value + (total[n] ?? 0)), []);

// Entries are [value, ...figures]. Those with the same value are added up.
function merge(entries) {
  const totals = new Map();
  for (const [value, ...figures] of entries) totals.set(value, addUp([totals.get(value) ?? [], figures]));
  return [...totals].map(([value, figures]) => [value, ...figures]);
}

const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (part, whole) => (whole ? `${number((100 * part) / whole)}%` : "–");
const facts = (...parts) => parts.filter(Boolean).join(" · ");
const shorten = (text) => (text.length > 28 ? `${text.slice(0, 18)}…${text.slice(-6)}` : text);

function time(seconds) {
  if (seconds < 60) return `${number(seconds, 1)} s`;
  return seconds < 3600 ? `${number(seconds / 60, 1)} min` : `${number(seconds / 3600, 2)} h`;
}
