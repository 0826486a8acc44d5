// What the reader can do: pan, zoom, drag, search, hover, filter and select.

const byId = (id) => document.getElementById(id);
const [network, panel, tooltip] = ["network", "panel", "tooltip"].map(byId);
const { nodes, edges } = data;
const itemOf = new Map();
const view = { x: 0, y: 0, scale: 1 };
const LEGIBLE_SCALE = 0.5;
const READING_SCALE = 1.8;
const CLICK_PIXELS = 4;
let selected = null;

function build() {
  for (const node of nodes) {
    Object.assign(node, { element: addNode(byId("nodes"), node), edges: [] });
    itemOf.set(node.element, node);
    placeNode(node);
    html("option", byId("names")).value = node.name;
  }
  for (const edge of edges) {
    const element = svg("g", byId("edges"), { class: "edge" });
    const [from, to] = edge.link.map((index) => nodes[index]);
    Object.assign(edge, { element, from, to, lay: addStroke(element, edge.stroke) });
    itemOf.set(element, edge);
    from.edges.push(edge);
    to.edges.push(edge);
    placeEdge(edge);
  }
  addLegend(byId("legend"));
}

function moveView(x, y, scale) {
  Object.assign(view, { x, y, scale });
  set(byId("view"), { transform: `translate(${x} ${y}) scale(${scale})` });
  network.classList.toggle("far", scale < LEGIBLE_SCALE);
}

function zoom(factor, x = network.clientWidth / 2, y = network.clientHeight / 2) {
  const change = Math.min(Math.max(view.scale * factor, 0.03), 12) / view.scale;
  moveView(x - (x - view.x) * change, y - (y - view.y) * change, view.scale * change);
}

function fit(shown = nodes) {
  const margin = 12;
  const left = Math.min(...shown.map((node) => node.x - node.halfWidth)) - margin;
  const right = Math.max(...shown.map((node) => node.x + node.halfWidth)) + margin;
  const top = Math.min(...shown.map((node) => node.y - node.halfHeight)) - margin;
  const bottom = Math.max(...shown.map((node) => node.y + node.halfHeight)) + margin;
  const [width, height] = [network.clientWidth - panel.offsetWidth, network.clientHeight];
  const scale = Math.min(width / (right - left), height / (bottom - top), READING_SCALE);
  moveView((width - scale * (left + right)) / 2, (height - scale * (top + bottom)) / 2, scale);
}

function fillBox(box, heading, rows) {
  box.replaceChildren();
  html("strong", box, heading);
  const table = html("table", box);
  for (const cells of rows) {
    const row = html("tr", table);
    for (const cell of cells) html("td", row, format(cell));
  }
  box.hidden = false;
}

const nameOf = (edge) => `${edge.from.name} ${edge.mark} ${edge.to.name}`;

// Dims all but a node's neighbourhood, lists its edges, and returns its members.
function select(node) {
  selected = node;
  const own = node ? node.edges.filter((edge) => edge.passes) : [];
  const near = new Set([node, ...own, ...own.flatMap((edge) => [edge.from, edge.to])]);
  for (const item of itemOf.values()) {
    item.element.classList.toggle("dimmed", node !== null && !near.has(item));
    item.element.classList.toggle("selected", item === node);
  }
  panel.hidden = true;
  if (node) {
    const columns = ["weight", ...data.measures.slice(0, 1)];
    const rows = own.map((edge) => [nameOf(edge), ...columns.map((column) => edge.facts[column])]);
    fillBox(panel, node.name, rows.length ? [["", ...columns], ...rows] : [["no edges"]]);
  }
  return nodes.filter((other) => near.has(other));
}

function hover(event) {
  const item = itemAt(event);
  tooltip.hidden = true;
  if (!item) return;
  fillBox(tooltip, item.link ? nameOf(item) : item.name, Object.entries(item.facts));
  const [x, y] = pointerAt(event);
  const beside = (at, size, room) => Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14);
  tooltip.style.left = `${beside(x, tooltip.offsetWidth, network.clientWidth)}px`;
  tooltip.style.top = `${beside(y, tooltip.offsetHeight, network.clientHeight)}px`;
}

const itemAt = (event) => itemOf.get(event.target.closest(".node, .edge"));

function pointerAt(event) {
  const { left, top } = network.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function listenToPointer() {
  let press = null;
  network.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const node = itemOf.get(event.target.closest(".node")) ?? null;
    const { x, y } = node ?? view;
    press = { node, x, y, at: pointerAt(event), moved: false };
    tooltip.hidden = true;
    network.setPointerCapture(event.pointerId);
  };
  network.onpointermove = (event) => {
    if (!press) return hover(event);
    const [dx, dy] = pointerAt(event).map((at, axis) => at - press.at[axis]);
    press.moved ||= Math.hypot(dx, dy) > CLICK_PIXELS;
    if (!press.moved) return;
    if (!press.node) return moveView(press.x + dx, press.y + dy, view.scale);
    Object.assign(press.node, { x: press.x + dx / view.scale, y: press.y + dy / view.scale });
    placeNode(press.node);
    press.node.edges.forEach(placeEdge);
  };
  network.onpointerup = () => {
    if (press && !press.moved) select(press.node === selected ? null : press.node);
    press = null;
  };
  network.onpointercancel = () => (press = null);
  network.onpointerleave = () => (tooltip.hidden = true);
  network.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-0.002 * event.deltaY), ...pointerAt(event));
  };
}

function listenToSearch() {
  const search = byId("search");
  function find() {
    const text = search.value.trim();
    const matches = nodes.filter((node) => text && node.name.toLowerCase().includes(text.toLowerCase()));
    const marked = new Set(matches);
    for (const node of nodes) node.element.classList.toggle("match", marked.has(node));
    search.classList.toggle("unmatched", text !== "" && matches.length === 0);
    return matches.find((node) => node.name === text) ?? matches.find((node) => node.name.length === text.length) ?? matches[0];
  }
  function go() {
    const node = find();
    if (node) fit(select(node));
  }
  search.oninput = find;
  search.onchange = go;
  search.onkeydown = (event) => {
    if (event.key === "Enter") go();
  };
}

// The slider steps through the values that occur, from the weakest edge to the strongest.
function listenToSlider() {
  const [measure, slider] = [byId("measure"), byId("slider")];
  let steps = [];
  const direction = () => (measure.value === "pval" ? -1 : 1);
  function filter() {
    const step = Number(slider.value);
    for (const edge of edges) {
      const value = edge.facts[measure.value];
      edge.passes = step === 0 || (value !== null && direction() * (value - steps[step]) >= 0);
      edge.element.classList.toggle("filtered", !edge.passes);
    }
    byId("threshold").value = `${direction() > 0 ? "≥" : "≤"} ${format(steps[step] ?? null)}`;
    byId("count").value = `${edges.filter((edge) => edge.passes).length} of ${edges.length} edges`;
    if (selected) select(selected);
  }
  function restart() {
    const values = new Set(edges.map((edge) => edge.facts[measure.value]).filter((value) => value !== null));
    steps = [...values].sort((first, second) => direction() * (first - second));
    Object.assign(slider, { max: Math.max(steps.length - 1, 0), value: 0 });
    filter();
  }
  for (const name of data.measures) html("option", measure, name === "pval" ? "p-value" : name).value = name;
  byId("filter").hidden = data.measures.length === 0;
  measure.onchange = restart;
  slider.oninput = filter;
  restart();
}

build();
listenToPointer();
listenToSearch();
listenToSlider();
byId("zoom-in").onclick = () => zoom(1.4);
byId("zoom-out").onclick = () => zoom(1 / 1.4);
byId("fit").onclick = () => fit();
document.onkeydown = (event) => {
  if (event.key === "Escape") select(null);
};
// A notebook may create the page while it is hidden, so it is fitted when it first has a size.
new ResizeObserver((_, observer) => {
  if (network.clientWidth === 0) return;
  fit();
  observer.disconnect();
}).observe(network.parentElement);
