// Nodes and edges as SVG. Users' text is only ever set as text, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);

function html(tag, parent, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function svg(tag, parent, attributes = {}) {
  return set(parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag)), attributes);
}

function addBox(parent, { halfWidth, halfHeight, radius, color }) {
  const size = { width: 2 * halfWidth, height: 2 * halfHeight };
  return svg("rect", parent, { x: -halfWidth, y: -halfHeight, ...size, rx: radius, fill: color });
}

function addNode(parent, node) {
  const group = svg("g", parent, { class: node.focus ? "node focus" : "node" });
  addBox(group, node);
  svg("text", group, { fill: node.ink, "font-size": data.fontSize }).textContent = node.name;
  return group;
}

// Adds an edge to a group, and returns the function that lays it along a quadratic curve.
function addStroke(group, { color, width, dashes, start, end, markSize }) {
  const reach = svg("path", group, { class: "reach" });
  const pattern = dashes.map((length) => length * width).join(" ");
  const line = svg("path", group, { stroke: color, "stroke-width": width, "stroke-dasharray": pattern });
  const ends = [start, end].map((mark) => {
    if (!mark) return (tip) => tip;
    const { outline, setback } = data.marks[mark];
    const paint = mark === "circle" ? { fill: "white", stroke: color, "stroke-width": 0.8 } : { fill: color };
    const points = outline.flat().map((length) => length * markSize).join(" ");
    const polygon = svg("polygon", group, { points, ...paint });
    return (tip, control) => {
      const angle = Math.atan2(tip.y - control.y, tip.x - control.x);
      set(polygon, { transform: `translate(${tip.x} ${tip.y}) rotate(${(angle * 180) / Math.PI})` });
      const back = setback * markSize;
      return { x: tip.x - back * Math.cos(angle), y: tip.y - back * Math.sin(angle) };
    };
  });
  return (from, control, to) => {
    const [first, last] = [ends[0](from, control), ends[1](to, control)];
    const d = `M${first.x} ${first.y}Q${control.x} ${control.y} ${last.x} ${last.y}`;
    set(reach, { d });
    set(line, { d });
  };
}

// Where the straight line from a node's centre towards a point leaves its box.
function rim(node, towards) {
  const [dx, dy] = [towards.x - node.x, towards.y - node.y];
  const standoff = 1;
  const share = Math.min(
    (node.halfWidth + standoff) / Math.abs(dx),
    (node.halfHeight + standoff) / Math.abs(dy),
    1,
  );
  return { x: node.x + share * dx, y: node.y + share * dy };
}

function placeEdge({ from, to, bend, lay }) {
  const control = {
    x: (from.x + to.x) / 2 + bend * (to.y - from.y),
    y: (from.y + to.y) / 2 - bend * (to.x - from.x),
  };
  const [first, last] = [rim(from, control), rim(to, control)];
  lay(first, bend ? control : { x: (first.x + last.x) / 2, y: (first.y + last.y) / 2 }, last);
}

function placeNode(node) {
  set(node.element, { transform: `translate(${node.x} ${node.y})` });
}

function addLegend(parent) {
  for (const { meaning, stroke, swatch } of data.key) {
    const entry = html("span", parent);
    if (stroke || swatch) {
      const picture = svg("svg", entry, { viewBox: "-14 -5.5 28 11" });
      if (stroke) addStroke(picture, stroke)({ x: -13, y: 0 }, { x: 0, y: 0 }, { x: 13, y: 0 });
      if (swatch) {
        const box = { halfWidth: 13, halfHeight: 4.5, radius: swatch.square ? 0.6 : 4.5, color: swatch.color };
        set(addBox(picture, box), { stroke: "#70757d", "stroke-width": 0.5 });
      }
    }
    entry.append(meaning);
  }
  if (data.ramp) {
    const entry = html("span", parent, `${data.ramp.title} ${format(data.ramp.low)}`);
    set(html("span", entry), { class: "ramp" }).style.background = `linear-gradient(90deg, ${data.ramp.colors})`;
    entry.append(format(data.ramp.high));
  }
}

function format(value) {
  if (value === null) return "–";
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  return Math.abs(value) < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}
