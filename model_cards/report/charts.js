// Bars and histograms. An entry is [value, rows read, seconds read, rows kept, seconds kept].

const COLOURS = ["var(--kept)", "#4f7fd9", "#e0a030", "#9a6bd0", "#d9698f", "#6aa84f", "#45a9c9", "#b5793f"];
const MOST_BINS = 36;

const swatch = (colour) => `--colour:${colour}`;
const sourceColour = (source) => COLOURS[data.sources.indexOf(source) % COLOURS.length];

// Parts are [size, colour, title], drawn end to end on a scale where `full` fills the bar.
function bar(parts, full) {
  const part = ([size, colour, title = ""]) => el("i", { title, style: `width:${(100 * size) / (full || 1)}%;${swatch(colour)}` });
  return el("div.bar", {}, parts.map(part));
}

function legend(items) {
  return el("small.legend", {}, items.map(([name, colour]) => el("span", {}, el("i", { style: swatch(colour) }), name)));
}

// Rows are [label, bar, three figures].
function barTable(rows) {
  const cells = ([label, drawn, ...figures]) => [
    el("span.label", { title: label }, label),
    drawn,
    figures.map((figure) => el("span.figure", {}, figure)),
  ];
  return el("div.bars", {}, rows.map(cells));
}

function beforeAndAfter(entries) {
  const longest = Math.max(...entries.map((entry) => entry[2]));
  const row = ([name, rows, seconds, keptRows, kept]) => [
    name,
    bar([[kept, "var(--kept)"], [seconds - kept, "var(--before)"]], longest),
    time(seconds),
    `→ ${time(kept)}`,
    seconds ? percent(kept, seconds) : percent(keptRows, rows),
  ];
  return barTable(entries.map(row));
}

// Even bins over all but the highest hundredth of the rows. An entry's value is the upper edge of a finer bin.
function binsFor(entries) {
  const sorted = entries.toSorted((a, b) => a[0] - b[0]);
  let left = 0.99 * sum(sorted.map((entry) => entry[1]));
  const [low, high] = [sorted[0][0], sorted.find((entry) => (left -= entry[1]) <= 0)[0]];
  const finest = 10 ** (Math.floor(Math.log10(Math.max(0.999 * Math.max(high, -low), 0.1))) - 1);
  const width = [1, 2, 5, 10].map((times) => times * finest).find((size) => (high - low) / size < MOST_BINS) ?? 20 * finest;
  const edge = (value) => Math.ceil(value / width - 1e-6);
  const [first, last] = [edge(low), edge(high)];
  return {
    edges: Array.from({ length: last - first + 1 }, (_, n) => (first + n) * width),
    place: (value) => Math.min(edge(value), last) - first,
    overflows: edge(sorted.at(-1)[0]) > last,
  };
}

function histogram(entries, unit = "") {
  const { edges, place, overflows } = binsFor(entries);
  const bins = edges.map(() => [0, 0, 0, 0]);
  for (const [value, ...figures] of entries) bins[place(value)] = addUp([bins[place(value)], figures]);
  const tallest = Math.max(...bins.map(([rows]) => rows));
  const name = (n) => `${number(edges[n], 2)}${unit}${overflows && n === edges.length - 1 ? " and over" : ""}`;
  const column = ([rows, , kept], n) =>
    el(
      "div",
      { title: `up to ${name(n)}: ${number(kept)} of ${count(rows, "clip")}`, style: `height:${(100 * rows) / tallest}%` },
      el("i", { style: `height:${(100 * kept) / (rows || 1)}%` }),
    );
  const ticks = [...new Set([0, edges.length >> 1, edges.length - 1])];
  return [el("div.histogram", {}, bins.map(column)), el("small.axis", {}, ticks.map((n) => el("span", {}, name(n))))];
}
