// SPDX-License-Identifier: GPL-2.0
// The flame graph of the chosen threads and time. Only frames wide enough to see are built.

const flame = (() => {
  const ROW = 18, NARROWEST = 2, NARROWEST_TEXT = 18;
  const ALL = {name: "all", library: "", kind: "group"};
  const graph = $("flame"), groupFrames = new Map(), nodeOf = new WeakMap();
  let tab = null, root = null, zoom = [];

  function groupFrame(name) {
    if (!groupFrames.has(name)) groupFrames.set(name, {name, library: "", kind: "group"});
    return groupFrames.get(name);
  }

  const GROUPINGS = {
    "thread name": id => groupFrame(threadById.get(id).name),
    thread: id => groupFrame(threadById.get(id).title),
    process: id => groupFrame(`${threadById.get(id).process} (${threadById.get(id).pid})`),
    mapping: (id, mapping) => frames[mapping] && groupFrame(frames[mapping].name),
    nothing: () => null,
  };

  function amount(weight) {
    if (tab.unit === "nanoseconds") return duration(weight);
    if (tab.unit !== "pages") return weight.toLocaleString("en");
    return `${counted(weight, "page")}, ${(weight * profile.pageSize / 1024).toLocaleString("en")} KiB`;
  }

  function pathOf(group, stack) {
    let path = stackFrames(stack);
    if (!$("kernel").checked) path = path.filter(frame => frame.kind !== "kernel");
    if (!$("invert").checked) path.reverse();
    return group ? [group, ...path] : path;
  }

  // One entry for each group and stack. A wait counts for as much of it as is in the range.
  function collect() {
    const [from, to] = chosenRange(), ids = new Set(chosenThreads().map(thread => thread.id));
    const grouping = GROUPINGS[$("group").value], groups = new Map(), entries = [];
    for (const view of tab.views)
      forEachSample(view, (time, whole, stack, id, state, mapping) => {
        const weight = state ? overlap(time, time + whole, from, to) :
          whole * (time >= from && time <= to);
        if (!weight || !ids.has(id) || (view.wall && chosen.hiddenStates.has(state))) return;
        const group = grouping(id, mapping);
        if (!groups.has(group)) groups.set(group, new Map());
        let entry = groups.get(group).get(stack);
        if (!entry) {
          entries.push(entry = {path: pathOf(group, stack), weight: 0, state});
          groups.get(group).set(stack, entry);
        }
        entry.weight += weight;
      });
    return entries;
  }

  function makeNode(frame, parent, entries) {
    const times = profile.states.map(() => 0);
    for (const {state, weight} of entries) times[state] += weight;
    return {frame, parent, entries, times, depth: parent ? parent.depth + 1 : 0,
            weight: times.reduce((sum, time) => sum + time)};
  }

  function childrenOf(node) {
    if (node.children) return node.children;
    const byFrame = new Map();
    for (const entry of node.entries) {
      const frame = entry.path[node.depth];
      if (frame && !byFrame.get(frame)?.push(entry)) byFrame.set(frame, [entry]);
    }
    node.children = [...byFrame].map(([frame, entries]) => makeNode(frame, node, entries));
    return node.children.sort((a, b) => b.weight - a.weight);
  }

  // In a graph of waits, a frame has the colour of the state that took most of its time.
  function colourOf({frame, times}) {
    if (frame.name === "[incomplete]" && frame.kind === "tag")
      return "repeating-linear-gradient(135deg, #d5d9e0 0 5px, #eef0f3 5px 10px)";
    if (frame.kind === "group") return "#dfe3ea";
    if (frame.kind === "label") return MARKER_COLOUR;
    const jitter = [...frame.name.slice(-12)].reduce((sum, c) => sum + c.codePointAt(0), 0) % 5;
    const lightness = frame.kind === "kernel" ? 87 : 74 + jitter;
    if (tab.views[0].wall)
      return stateColour(times.indexOf(Math.max(...times)), frame.kind === "tag" ? null : lightness);
    return frame.kind === "tag" ? "#c3cad6" : `hsl(${22 + 4 * jitter} 85% ${lightness}%)`;
  }

  function matcher() {
    const text = $("search").value.trim().toLowerCase();
    return new Set(text ? [...frames, ...groupFrames.values()].filter(({name, library}) =>
      name.toLowerCase().includes(text) || library.toLowerCase().includes(text)) : []);
  }

  function box(node, left, share, room, matches) {
    const div = element("div", {className: node.frame.kind},
                        share * room >= NARROWEST_TEXT ? node.frame.name : "");
    if (node === root) div.append(`: ${amount(root.weight)}`);
    div.classList.toggle("match", matches.has(node.frame));
    div.classList.toggle("above", node.depth < zoom.length);
    div.style = `left: ${100 * left}%; width: ${100 * share}%; top: ${node.depth * ROW}px;` +
      `background: ${colourOf(node)}`;
    nodeOf.set(div, node);
    return div;
  }

  // The zoom is a path of frames, so that it outlives a change of threads or time.
  function zoomedNode() {
    let node = root;
    for (const frame of zoom) {
      const child = childrenOf(node).find(candidate => candidate.frame === frame);
      if (!child) break;
      node = child;
    }
    zoom.length = node.depth;
    return node;
  }

  function paint() {
    const top = zoomedNode(), room = graph.clientWidth, matches = matcher();
    const boxes = document.createDocumentFragment(), pending = [[top, 0]];
    let depth = 0;
    for (let node = top.parent; node; node = node.parent)
      boxes.append(box(node, 0, 1, room, matches));
    while (root.weight && pending.length) {
      let [node, left] = pending.pop();
      boxes.append(box(node, left, node.weight / top.weight, room, matches));
      depth = Math.max(depth, node.depth);
      for (const child of childrenOf(node)) {
        if (child.weight / top.weight * room < NARROWEST) break;
        pending.push([child, left]);
        left += child.weight / top.weight;
      }
    }
    graph.replaceChildren(root.weight ? boxes :
      element("p", {className: "hint"}, "No samples of this event in the chosen threads and time."));
    graph.style.height = `${(depth + 1) * ROW}px`;

    const found = matches.size && root.entries.reduce((sum, {path, weight}) =>
      sum + weight * path.some(frame => matches.has(frame)), 0);
    $("matched").textContent =
      $("search").value.trim() && `${percent(found, root.weight)} match: ${amount(found)}`;
  }

  function draw() {
    root = makeNode(ALL, null, collect());
    paint();
  }

  function open(chosenTab) {
    tab = chosenTab;
    zoom = [];
    for (const other of tabs) other.button.ariaSelected = other === tab;
    const mapped = tab.views[0].rows[5] >= 0, before = $("group").value;
    const names = Object.keys(GROUPINGS).filter(name => mapped || name !== "mapping");
    $("group").replaceChildren(...names.map(name => new Option(name, name, false, name === before)));
  }

  function makeTabs() {
    const wall = profile.views.filter(view => view.wall);
    const list = profile.views.map(view => ({name: view.name, unit: view.unit, views: [view]}));
    if (wall.length === 2 && wall[0].waits !== wall[1].waits)
      list.unshift({name: "wall time", unit: "nanoseconds", views: wall});
    for (const each of list) {
      each.button = element("button", {role: "tab", onclick() { open(each); draw(); }}, each.name);
      $("tabs").append(each.button);
    }
    return list;
  }

  graph.onclick = event => {
    let node = nodeOf.get(event.target);
    if (!node) return;
    for (zoom = []; node.parent; node = node.parent) zoom.unshift(node.frame);
    paint();
  };
  graph.onpointermove = event => {
    const node = nodeOf.get(event.target);
    showTooltip(event, node && [
      node.frame.name, node.frame.library,
      `${amount(node.weight)}, ${percent(node.weight, root.weight)} of all`,
      tab.views.some(view => view.waits) && describeTimes(node.times).join(", "),
    ]);
  };
  graph.onpointerleave = event => showTooltip(event, null);
  $("search").oninput = paint;
  $("group").onchange = $("kernel").onchange = $("invert").onchange = draw;

  const tabs = makeTabs();
  open(tabs[0]);
  return {draw, paint, unzoom() { zoom = []; }};
})();
