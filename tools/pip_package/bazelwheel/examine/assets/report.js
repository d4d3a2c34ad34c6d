"use strict";
// Draws the report of `bazelwheel inspect --html`. Names from the wheel are untrusted, so they
// reach the page only as text, and never as HTML.

const byId = (id) => document.getElementById(id);
const inventory = JSON.parse(byId("inventory").textContent);
const libraries = new Map(Object.entries(inventory.libraries));
const dependencyPaths = new Map(Object.entries(inventory.dependency_paths));
const HEADER = 19;
const MAX_DEPTH = 2;
const MAX_ROWS = 200;
let current;

function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function link(text, onclick) {
  return element("button", text, { className: "link", onclick });
}

function list(tag, items) {
  const made = element(tag);
  for (const item of items) made.appendChild(element("li")).append(item);
  return made;
}

function bytes(count) {
  const unit = [["GB", 1e9], ["MB", 1e6], ["kB", 1e3]].find(([, scale]) => count >= scale);
  return unit ? `${(count / unit[1]).toFixed(1)} ${unit[0]}` : `${count} B`;
}

function buildTree() {
  const node = (name, parent) => ({ name, parent, children: new Map(), count: 0, size: 0, compressed: 0 });
  const root = node("All files", null);
  for (const file of inventory.files) {
    const parts = byId("grouping").value === "target" ? [file.target, file.path] : file.path.split(/(?<=\/)/);
    let place = root;
    for (const part of parts) {
      if (!place.children.has(part)) place.children.set(part, node(part, place));
      place = place.children.get(part);
    }
    place.file = file;
    for (; place; place = place.parent) {
      place.count += 1;
      place.size += file.size;
      place.compressed += file.compressed;
    }
  }
  return root;
}

const weight = (node) => node[byId("measure").value];
const largestFirst = (node) => [...node.children.values()].sort((a, b) => weight(b) - weight(a));

// Lays the nodes out as a squarified treemap. It adds tiles to a strip along the shorter side for as
// long as that makes them more square, and then starts the next strip.
function* layOut(nodes, { x, y, width, height }) {
  let left = nodes.reduce((sum, node) => sum + weight(node), 0);
  for (let start = 0, end = 0; left > 0 && width >= 1 && height >= 1; start = end) {
    const side = Math.min(width, height);
    const scale = (width * height) / left;
    let total = 0;
    for (let best = Infinity; end < nodes.length; end++) {
      const thickness = ((total + weight(nodes[end])) * scale) / side;
      const [largest, smallest] = [nodes[start], nodes[end]].map((node) => weight(node) * scale);
      const worst = Math.max(largest / thickness ** 2, thickness ** 2 / smallest);
      if (worst > best) break;
      [best, total] = [worst, total + weight(nodes[end])];
    }
    const thickness = (total * scale) / side;
    const isColumn = width >= height;
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = (weight(node) / total) * side;
      yield [node, isColumn
        ? { x, y: y + along, width: thickness, height: length }
        : { x: x + along, y, width: length, height: thickness }];
      along += length;
    }
    [x, width] = isColumn ? [x + thickness, width - thickness] : [x, width];
    [y, height] = isColumn ? [y, height] : [y + thickness, height - thickness];
    left -= total;
  }
}

function drawTiles(parent, area, depth, parentHue) {
  let hue = parentHue;
  for (const [node, box] of layOut(largestFirst(parent), area)) {
    if (box.width * box.height < 12) continue;
    const label = `${node.name}  ${bytes(weight(node))}`;
    const tile = element("button", "", { className: "tile", title: label, onclick: () => open(node) });
    tile.style.cssText = `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px;--hue:${hue};--depth:${depth}`;
    if (box.width > 36 && box.height > HEADER) tile.append(element("span", label));
    byId("treemap").append(tile);
    const inner = { x: box.x + 3, y: box.y + HEADER, width: box.width - 6, height: box.height - HEADER - 3 };
    if (depth < MAX_DEPTH && Math.min(inner.width, inner.height) > 24) drawTiles(node, inner, depth + 1, hue);
    hue += depth ? 9 : 137;
  }
}

function row(node) {
  const made = element("tr");
  made.appendChild(element("td")).append(link(node.name, () => open(node)));
  made.append(...[node.count, bytes(node.compressed), bytes(node.size)].map((text) => element("td", text)));
  return made;
}

function draw() {
  const treemap = byId("treemap");
  treemap.replaceChildren();
  drawTiles(current, { x: 0, y: 0, width: treemap.clientWidth, height: treemap.clientHeight }, 0, 205);
  byId("trail").replaceChildren();
  for (let node = current; node; node = node.parent) byId("trail").prepend(link(node.name, open.bind(null, node)));
  const nodes = largestFirst(current);
  byId("rows").replaceChildren(...nodes.slice(0, MAX_ROWS).map(row));
  if (nodes.length > MAX_ROWS) byId("rows").appendChild(element("tr")).append(element("td", `and ${nodes.length - MAX_ROWS} smaller`));
}

function open(node) {
  if (!node.children.size && node.file) return describe(node.file);
  current = node;
  byId("details").replaceChildren();
  draw();
}

function needs(path) {
  return list("ul", Object.entries(libraries.get(path)).map(([name, provider]) =>
    provider ? fileLink(provider) : element("span", `${name}, from outside the wheel`, { className: "outside" })));
}

function fileLink(path) {
  return link(path, () => describe(inventory.files.find((file) => file.path === path)));
}

function describe(file) {
  const details = byId("details");
  details.replaceChildren(element("h2", file.path), `${bytes(file.compressed)} in the wheel, ${bytes(file.size)} installed`);
  const users = [...libraries].filter(([, needed]) => Object.values(needed).includes(file.path));
  if (file.target) details.append(element("h2", "Dependency path"), list("ol", dependencyPaths.get(file.target)));
  if (users.length) details.append(element("h2", "Needed by"), list("ul", users.map(([path]) => fileLink(path))));
  if (libraries.has(file.path)) details.append(element("h2", "Needs"), needs(file.path));
  details.scrollIntoView({ block: "nearest" });
}

open(buildTree());
byId("totals").textContent = `${current.count} files, ${bytes(inventory.size)}, ${bytes(current.size)} installed`;
byId("grouping").options[1].disabled = !dependencyPaths.size;
byId("grouping").onchange = () => open(buildTree());
byId("measure").onchange = window.onresize = draw;
if (libraries.size) byId("libraries").append(element("h2", "Libraries"));
for (const path of libraries.keys()) {
  byId("libraries").appendChild(element("details")).append(element("summary", path), needs(path));
}
