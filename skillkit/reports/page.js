// Draws what page.py embeds. Text from the data only ever enters the page as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Charts

const WIDTH = 340;
const MARGIN = { left: 48, right: 14, top: 6, bottom: 36 };
let clips = 0;

// The parts of charts and of their layers are stored once each, and referred to by number.
const unpack = (numbers) => numbers.map((number) => data.parts[number]);

// Two letters make one number: its place across the view, from -0.5 to 1.5. The last code is a gap.
function decode(letters) {
  const places = [];
  for (let at = 0; at < letters.length; at += 2) {
    const code = 64 * data.letters.indexOf(letters[at]) + data.letters.indexOf(letters[at + 1]);
    places.push(code === 4095 ? NaN : code / 2047 - 0.5);
  }
  return places;
}

function roundTicks(low, high) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
  return values.map((value) => [value, String(Number(value.toPrecision(8)))]);
}

function drawLayer([kind, colour, , x, y, sizes, texts], toX, toY) {
  const ys = decode(y).map(toY);
  const points = decode(x).map((place, index) => [toX(place), ys[index]]);
  if (kind === "text") {
    return points.map(([x, y], index) => svg("text", { x, y, dy: 4, "text-anchor": "middle" }, texts[index]));
  }
  if (kind === "cloud" || kind === "dots" || kind === "rings") {
    const radii = decode(sizes).map((size) => 7 * Math.sqrt(Math.max(size, 0.1)));
    const paint = kind === "rings" ? { fill: "none", stroke: colour, "stroke-width": 2 } : { fill: colour };
    const opacity = kind === "cloud" ? 0.45 : 0.85;
    return points.map(([cx, cy], index) => svg("circle", { cx, cy, r: radii[index] ?? 2, opacity, ...paint }));
  }
  const isGap = (point) => !point || Number.isNaN(point[0] + point[1]);
  const steps = points.map((point, index) => (isGap(point) ? "" : (isGap(points[index - 1]) ? "M" : "L") + point));
  const paint = {
    line: { fill: "none", stroke: colour, "stroke-width": 1.8 },
    hair: { fill: "none", stroke: colour, "stroke-width": 0.7 },
    band: { fill: colour, opacity: 0.25 },
    bar: { fill: colour },
  }[kind];
  return [svg("path", { d: steps.join(""), ...paint })];
}

function drawChart([title, caption, xLabel, yLabel, view, toScale, xTicks, yTicks, ...packed]) {
  const layers = packed.map(unpack);
  const heading = html("figcaption", {}, title, html("p", {}, caption));
  if (!layers.length) return html("figure", {}, heading);
  const [left, right, bottom, top] = view;
  const width = WIDTH - MARGIN.left - MARGIN.right;
  const height = toScale ? (width * (top - bottom)) / (right - left) : 0.62 * width;
  const toX = (place) => MARGIN.left + place * width;
  const toY = (place) => MARGIN.top + (1 - place) * height;
  const middle = { "text-anchor": "middle" };
  const frame = { x: toX(0), y: toY(1), width, height };
  const clip = `clip-${clips++}`;
  const canvas = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${height + MARGIN.top + MARGIN.bottom}`, role: "img", "aria-label": title },
    svg("clipPath", { id: clip }, svg("rect", frame)),
    svg("rect", { ...frame, fill: "none", stroke: "#d5d9e0" }),
    svg("text", { x: toX(0.5), y: toY(0) + 32, ...middle }, xLabel),
    svg("text", { transform: `translate(10 ${toY(0.5)}) rotate(-90)`, ...middle }, yLabel),
    ...(xTicks ?? roundTicks(left, right)).map(([value, text]) =>
      svg("text", { x: toX((value - left) / (right - left)), y: toY(0) + 15, ...middle }, text),
    ),
    ...(yTicks ?? roundTicks(bottom, top)).map(([value, text]) =>
      svg("text", { x: toX(0) - 5, y: toY((value - bottom) / (top - bottom)) + 4, "text-anchor": "end" }, text),
    ),
    svg("g", { "clip-path": `url(#${clip})` }, ...layers.flatMap((layer) => drawLayer(layer, toX, toY))),
  );
  const keys = layers
    .filter(([, , label]) => label)
    .map(([, colour, label]) => html("span", { class: "key", style: `--colour: ${colour}` }, label));
  return html("figure", {}, heading, canvas, ...keys.flatMap((key) => [key, " "]));
}

// The leaderboard

const ROWS_AT_ONCE = 150;
const collator = new Intl.Collator(undefined, { numeric: true });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const rows = data.rows.map(([name, cells, charts]) => ({ name, cells, charts }));
const order = { column: data.sortedBy, sign: 1 };
let listed = [];
let selected = null;

const barStops = rows.map(({ cells }) => cells[data.columns.findIndex(({ kind }) => kind === "interval")]).filter(Boolean);
const [barLow, barHigh] = [0, 1].map((end) => {
  const ends = barStops.map((interval) => interval[end]).sort((a, b) => a - b);
  return ends[Math.round((ends.length - 1) * (end ? 0.99 : 0.01))];
});

function readable(value) {
  return Math.abs(value) >= 99.95 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

function drawCell(value, { kind }) {
  if (value === null) return html("td", {}, "–");
  if (kind === "text") return html("td", { class: "text", title: value }, value);
  if (kind === "count") return html("td", {}, value.toLocaleString("en"));
  if (kind === "percent") return html("td", {}, `${Math.round(100 * value)}%`);
  if (kind === "number") return html("td", {}, readable(value));
  const [x1, x2] = value.map((end) => 3 + 64 * Math.min(Math.max((end - barLow) / (barHigh - barLow || 1), 0), 1));
  const bar = svg("line", { x1, x2, y1: 5, y2: 5, stroke: data.colour, "stroke-width": 5, "stroke-linecap": "round" });
  return html("td", {}, value.map(readable).join(" to "), svg("svg", { viewBox: "0 0 70 10" }, bar));
}

function select(row) {
  selected = row;
  for (const line of find("tbody").rows) line.setAttribute("aria-selected", listed[line.sectionRowIndex] === row);
  find("#detail h2").textContent = row.name;
  find("#detail > p").textContent = row.charts ? "" : data.withoutCharts;
  find("#charts").replaceChildren(...(row.charts ?? []).map(unpack).map(drawChart));
}

function showMore() {
  const body = find("tbody");
  for (const row of listed.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
    const cells = row.cells.map((value, column) => drawCell(value, data.columns[column]));
    const line = html("tr", { tabindex: 0, "aria-selected": row === selected }, ...cells);
    line.onfocus = line.onclick = () => row === selected || select(row);
    body.append(line);
  }
}

function compare(first, second) {
  const [a, b] = [first, second].map(({ cells }) => cells[order.column]);
  if (a === null || b === null) return (a === null) - (b === null);
  if (typeof a === "string") return order.sign * collator.compare(a, b);
  return order.sign * (Array.isArray(a) ? a[1] - b[1] : a - b);
}

function list() {
  const words = plain(find("#search").value).split(/\s+/).filter(Boolean);
  const least = Number(find("#least").value);
  const matches = (row) => words.every((word) => (row.plain ??= plain(row.name)).includes(word));
  listed = rows.filter((row) => row.cells[data.countColumn] >= least && matches(row)).sort(compare);
  find("#count").textContent = `${listed.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  for (const heading of find("thead tr").cells) {
    const direction = order.sign > 0 ? "ascending" : "descending";
    heading.setAttribute("aria-sort", heading.cellIndex === order.column ? direction : "none");
  }
  find("tbody").replaceChildren();
  find("#scroller").scrollTop = 0;
  showMore();
  if (listed.length && !listed.includes(selected)) select(listed[0]);
}

data.columns.forEach(({ title, kind, meaning }, column) => {
  const button = html("button", { title: meaning }, title);
  button.onclick = () => {
    Object.assign(order, { column, sign: column === order.column ? -order.sign : 1 });
    list();
  };
  find("thead tr").append(html("th", { class: kind, scope: "col" }, button));
});
find("#summary").textContent = data.summary;
find("#notes").hidden = !data.notes.length;
find("#notes ul").append(...data.notes.map((note) => html("li", {}, note)));
find("#least-label span").textContent = data.columns[data.countColumn].title;
find("#least").value = data.leastCount;
find("#filters").oninput = list;
find("#filters").onsubmit = (event) => event.preventDefault();
find("#scroller").onscroll = ({ target }) => {
  if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) showMore();
};
find("tbody").onkeydown = (event) => {
  const next = { ArrowDown: event.target.nextSibling, ArrowUp: event.target.previousSibling }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  }
};
list();
