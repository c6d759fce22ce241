"use strict";
// Users' text reaches the page only as text nodes and attribute values, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const { terms, starts, relations } = data;

// In the order of the list, and of the graph from top to bottom.
const TYPE_LABELS = {
  synonym: "Synonyms", hypernym: "Broader", holonym: "Part of", cohyponym: "Same kind", antonym: "Opposites",
  related: "Related", untyped: "Neighbours", meronym: "Parts", hyponym: "Narrower",
};
const TYPE_ORDER = Object.keys(TYPE_LABELS);
const SVG_TAGS = new Set(["svg", "g", "line", "path", "circle", "text", "tspan", "title", "svg:a"]);
const MATCHES_A_PAGE = 100;
const GRAPH_NODES = 20;
const COLOURS = 8;

function make(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const shorten = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const link = (term) => `#terms/${encodeURIComponent(terms[term])}`;
const note = (text) => make("p.note", {}, text);
const card = (title, ...children) => make("div.card", {}, title && make("h3", {}, title), ...children);
const head = (first, ...numbers) =>
  make("thead", {}, make("tr", {}, make("th", {}, first), numbers.map((name) => make("th.number", {}, name))));

function bar(share) {
  const fill = make("span");
  fill.style.width = percent(share);
  return make("span.bar", {}, fill);
}

// Terms

const positions = new Map(terms.map((term, position) => [term, position]));
const folded = terms.map(fold);
const degree = (term) => starts[term + 1] - starts[term];
const [search, matchList, entry] = ["search", "matches", "entry"].map((id) => document.getElementById(id));
let matches = [];
let current = -1;

function neighbours(term) {
  return Array.from({ length: degree(term) }, (_, offset) => {
    const [target, score, type, confidence, accepted] = relations.map((column) => column[starts[term] + offset]);
    const doubtful = !accepted && confidence !== null && confidence < data.confident;
    return { target, score, type: data.types[type] ?? "untyped", confidence, accepted, doubtful };
  });
}

// The exact term, then terms that start with the query, have a word that does, or hold it anywhere.
function find(query) {
  const wanted = fold(query.trim());
  const tiers = [[], [], [], [], []];
  folded.forEach((text, term) => {
    const at = text.indexOf(wanted);
    if (at < 0) return;
    if (text === wanted) tiers[terms[term] === query.trim() ? 0 : 1].push(term);
    else tiers[at === 0 ? 2 : text.includes(` ${wanted}`) ? 3 : 4].push(term);
  });
  return tiers.flat();
}

function listMore() {
  const shown = matchList.childElementCount;
  for (const term of matches.slice(shown, shown + MATCHES_A_PAGE)) {
    const attributes = { href: link(term), id: `term-${term}`, role: "option", tabindex: -1 };
    const size = make("small", { title: counted(degree(term), "neighbour") }, count(degree(term)));
    matchList.append(make("a", attributes, make("bdi", {}, terms[term]), size));
  }
  markCurrent();
}

function listMatches() {
  matches = find(search.value);
  const found = matches.length ? counted(matches.length, "term") : "No term matches";
  const order = !search.value.trim() && data.frequencies[0] ? ", commonest first" : "";
  document.getElementById("match-count").textContent = found + order;
  matchList.replaceChildren();
  listMore();
}

function markCurrent() {
  matchList.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  document.getElementById(`term-${current}`)?.setAttribute("aria-selected", true);
  search.setAttribute("aria-activedescendant", `term-${current}`);
}

function neighbourTable(rows) {
  const typed = rows.some((row) => row.accepted || row.confidence !== null);
  const certainty = (row) => {
    if (row.accepted) return make("span.accepted", {}, "accepted");
    return row.confidence !== null && percent(row.confidence);
  };
  const line = (row) => make("tr", {},
    make("td", {}, make("a", { href: link(row.target) }, make("bdi", {}, terms[row.target]))),
    typed && make(`td.number.${row.doubtful ? "doubtful" : ""}`, {}, certainty(row)),
    make("td.number", {}, row.score === null ? "–" : row.score.toFixed(2), bar(row.score ?? 0)));
  const groups = TYPE_ORDER.map((type) => {
    const members = rows.filter((row) => row.type === type);
    const title = make("th", { colspan: 3, scope: "rowgroup" }, TYPE_LABELS[type], " ",
      !["synonym", "related", "untyped"].includes(type) && make("small", {}, type));
    return members.length && make(`tbody.${type}`, {}, make("tr", {}, title), members.map(line));
  });
  return make("table.neighbours", {}, head("Term", ...(typed ? ["Confidence"] : []), "Score"), groups);
}

// A label on one line or two, of at most `width` characters each.
function wrapped(text, width, x, y) {
  const most = Math.floor(width);
  const space = text.length > most ? text.lastIndexOf(" ", most) : -1;
  const lines = space > 0 ? [text.slice(0, space), text.slice(space + 1)] : [text];
  return lines.map((line, at) => make("tspan", { x, y: y + 17 * at - 8.5 * (lines.length - 1) }, shorten(line, most)));
}

// Nodes sit on an ellipse with one on each side of a text line, so that labels never overlap.
function graph(term, rows) {
  const nodes = rows.slice(0, GRAPH_NODES).sort((a, b) => TYPE_ORDER.indexOf(a.type) - TYPE_ORDER.indexOf(b.type));
  const lines = Math.ceil(nodes.length / 2);
  const half = Math.max(lines * (lines > 6 ? 20 : 30) + 20, 110);
  nodes.forEach((node, position) => {
    const height = lines === 1 ? -0.6 : (2 * (position >> 1)) / (lines - 1) - 1;
    node.side = position % 2 ? 1 : -1;
    node.x = node.side * (44 + 66 * Math.sqrt(1 - height ** 2));
    node.y = height * (half - 20);
  });
  const byTerm = new Map(nodes.map((node) => [node.target, node]));
  const chords = nodes.flatMap((from) => neighbours(from.target).map((row) => {
    const to = byTerm.get(row.target);
    return to && make("path.chord", { d: `M${from.x} ${from.y}Q${(from.x + to.x) / 4} ${(from.y + to.y) / 4} ${to.x} ${to.y}` });
  }));
  const edges = nodes.map((node) => make(`line.edge.${node.type}.${node.doubtful ? "doubtful" : ""}`,
    { x2: node.x, y2: node.y, "stroke-width": 1 + 2 * (node.score ?? 1) }));
  const labels = nodes.map((node) => make(`svg:a.${node.type}`, { href: link(node.target) },
    make("title", {}, terms[node.target]),
    make("circle", { cx: node.x, cy: node.y, r: 7 }),
    make("text", { "text-anchor": node.side > 0 ? "start" : "end" },
      wrapped(terms[node.target], (238 - Math.abs(node.x)) / 7.6, node.x + 12 * node.side, node.y))));
  const centre = make("text.centre", { "text-anchor": "middle" }, wrapped(terms[term], 17, 0, 0));
  const legend = [...new Set(nodes.map((node) => node.type))].map((type) => make(`span.${type}`, {}, `● ${TYPE_LABELS[type]}`));
  return [
    make("svg.graph", { viewBox: `-250 ${-half} 500 ${2 * half}`, "aria-label": "Graph of the neighbours" }, chords, edges, centre, labels),
    make("div.legend", {}, legend),
    note([
      rows.length > nodes.length && `The ${GRAPH_NODES} nearest are drawn.`,
      nodes.some((node) => node.doubtful) && `Dashed: confidence in the type is under ${percent(data.confident)}.`,
      chords.some(Boolean) && "Faint: links among the neighbours.",
    ].filter(Boolean).join(" ")),
  ];
}

function showTerm(term) {
  current = term;
  markCurrent();
  const rows = neighbours(term);
  const frequency = data.frequencies[term];
  const sentences = (data.sentences[term] ?? []).map(([source, sentence]) =>
    make("blockquote", {}, sentence, make("small", {}, source)));
  entry.replaceChildren(make("div", {},
    make("h2", {}, make("bdi", {}, terms[term])),
    note(counted(rows.length, "neighbour") + (frequency ? ` · ${counted(frequency, "occurrence")} in the corpus` : "")),
    data.definitions[term] && make("p.definition", {}, data.definitions[term]),
    rows.length
      ? make("div.cards", {}, card("", neighbourTable(rows)), card("", graph(term, rows)))
      : make("p.empty", {}, "No term is near enough to be a neighbour."),
    sentences.length && make("div.cards", {}, card("In the corpus", sentences))));
  entry.scrollTop = 0;
}

// Typing and the arrow keys leave no trail for the Back button; following a link does.
function preview(term) {
  if (term === undefined) return;
  location.replace(link(term));
  showTerm(term);
  document.getElementById(`term-${term}`)?.scrollIntoView({ block: "nearest" });
}

search.addEventListener("input", () => {
  listMatches();
  if (search.value.trim()) preview(matches[0]);
});
search.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const at = matches.indexOf(current);
  preview(matches[at >= 0 && at < matchList.childElementCount ? at + step : 0]);
});
matchList.addEventListener("scroll", () => {
  if (matchList.scrollTop + 2 * matchList.clientHeight > matchList.scrollHeight) listMore();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  if (!search.offsetParent) location.hash = "terms";
  route();
  search.focus();
  search.select();
});

// Coverage

function shareTable(title, unit, rows, whole) {
  return make("table.shares", {}, head(title, unit, "Share"), make("tbody", {}, rows.map(({ name, detail, size, style }) =>
    make(`tr.${style ?? ""}`, {},
      make("td", {}, name, " ", detail && make("small", {}, detail)),
      make("td.number", {}, count(size)),
      make("td.number", {}, percent(size / (whole || 1)), bar(size / (whole || 1)))))));
}

function coverage() {
  const [targets, , types] = relations;
  const lonely = terms.map((_, term) => term).filter((term) => !degree(term));
  const figures = [
    [count(terms.length), "terms"],
    [count(terms.length - lonely.length), "terms have neighbours"],
    [count(targets.length), "relations"],
    [count(data.decisions.accepted ?? 0), "pairs accepted"],
    [count(data.decisions.rejected ?? 0), "pairs rejected"],
  ];
  const byType = TYPE_ORDER.map((type) => ({
    name: TYPE_LABELS[type], style: type, size: types.filter((code) => (data.types[code] ?? "untyped") === type).length,
  }));
  const measures = data.measures.map(([name, detail, size]) => ({ name, detail, size }));
  const lonelyLinks = lonely.slice(0, MATCHES_A_PAGE).flatMap((term, position) =>
    [position && " · ", make("a", { href: link(term) }, make("bdi", {}, terms[term]))]);
  return [
    make("div.cards.figures", {}, figures.map(([figure, label]) => card("", make("p.figure", {}, figure), note(label)))),
    make("div.cards", {},
      card("Terms that each measure knows", shareTable("Measure", "Terms", measures, terms.length)),
      make("div", {},
        card("Relations by type", shareTable("Type", "Relations", byType.filter((row) => row.size), targets.length)),
        lonely.length && make("div.cards", {}, card(`${counted(lonely.length, "term")} with no neighbour`,
          lonely.length > MATCHES_A_PAGE && note(`The first ${MATCHES_A_PAGE}`), make("p", {}, lonelyLinks))))),
  ];
}

// Evaluation

function metricTable(rows) {
  const distinct = (field) => [...new Set(rows.map((row) => row[field]))];
  const metrics = distinct("metric");
  const cell = (measure, metric) => {
    const column = rows.filter((row) => row.metric === metric && row.value !== null);
    const value = column.find((row) => row.measure === measure)?.value;
    const best = value === Math.max(...column.map((row) => row.value)) && column.some((row) => row.value < value);
    return make(`td.number.${best ? "best" : ""}`, {}, value?.toFixed(3) ?? "–");
  };
  const remarks = (measure) => [...new Set(rows.filter((row) => row.measure === measure && row.note).map((row) => row.note))];
  return make("table.metrics", {}, head("Measure", ...metrics), make("tbody", {}, distinct("measure").map((measure) =>
    make("tr", {}, make("td", {}, measure, " ", make("small", {}, remarks(measure).join("; "))),
      metrics.map((metric) => cell(measure, metric))))));
}

function chart(curves) {
  const lowest = Math.min(...curves.map((curve) => Math.min(...curve.precision)));
  const floor = Math.min(Math.floor(lowest * 10), 9);
  const x = (recall) => 56 + 470 * recall;
  const y = (precision) => 300 - (288 * (precision * 10 - floor)) / (10 - floor);
  const label = (text, attributes) => make("text.axis", { "text-anchor": "middle", ...attributes }, text);
  const tenths = Array.from({ length: 11 }, (_, tenth) => tenth / 10);
  const grid = [
    ...tenths.slice(floor).flatMap((value) => [
      make("path.grid", { d: `M${x(0)} ${y(value)}H${x(1)}` }), label(value.toFixed(1), { x: 38, y: y(value) })]),
    ...tenths.map((value) => label(value.toFixed(1), { x: x(value), y: 316 })),
    label("Recall", { x: x(0.5), y: 338 }),
    label("Precision", { transform: "translate(10 156) rotate(-90)" }),
  ];
  const series = curves.map((curve, position) => {
    const style = `series-${position % COLOURS}`;
    const points = curve.recall.map((recall, k) => `${x(recall)} ${y(curve.precision[k])}`);
    const path = make(`path.curve.${style}`, { d: `M${points.join("L")}` }, make("title", {}, curve.measure));
    if (position >= COLOURS) path.setAttribute("stroke-dasharray", `${12 / Math.floor(position / COLOURS)} 4`);
    const box = make("input", { type: "checkbox" });
    const update = () => path.toggleAttribute("hidden", !box.checked);
    box.checked = position < COLOURS;
    box.addEventListener("change", update);
    update();
    return { path, key: make(`label.${style}`, {}, box, curve.measure) };
  });
  return [
    make("svg.chart", { viewBox: "0 0 540 350", role: "img", "aria-label": "Precision against recall" },
      grid, series.map(({ path }) => path).reverse()),
    make("div.legend", {}, series.map(({ key }) => key)),
  ];
}

function evaluation() {
  if (!data.evaluation.length) {
    return [card("Not evaluated yet", note("Run kbuild evaluate with a gold file, then write this report again."))];
  }
  return [...new Set(data.evaluation.map((row) => row.dataset))].map((dataset) => {
    const curves = data.curves.filter((curve) => curve.dataset === dataset);
    return make("div.cards", {},
      card(dataset, metricTable(data.evaluation.filter((row) => row.dataset === dataset))),
      curves.length && card("Precision and recall", note("As more of each target's ranked rows are kept"), chart(curves)));
  });
}

// Routing: the address holds the view and the term, so that links can be shared.

function termInAddress() {
  try {
    return positions.get(decodeURIComponent(location.hash.slice("#terms/".length)));
  } catch {
    return undefined; // A link cut short in the middle of a character.
  }
}

function route() {
  const builders = new Map([["coverage", coverage], ["evaluation", evaluation]]);
  const view = builders.has(location.hash.slice(1)) ? location.hash.slice(1) : "terms";
  for (const tab of document.querySelectorAll("nav a")) tab.setAttribute("aria-current", tab.hash === `#${view}`);
  for (const section of document.querySelectorAll("[data-view]")) section.hidden = section.dataset.view !== view;
  const section = document.querySelector(`[data-view=${view}]`);
  if (view !== "terms") {
    if (!section.hasChildNodes()) section.append(...builders.get(view)());
  } else if (terms.length) {
    const term = termInAddress() ?? (location.hash && current >= 0 ? current : data.first);
    if (term !== current) showTerm(term);
  }
}

document.getElementById("totals").textContent = `${counted(terms.length, "term")} · ${counted(relations[0].length, "relation")}`;
addEventListener("hashchange", route);
listMatches();
route();
search.focus();
