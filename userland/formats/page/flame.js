// SPDX-License-Identifier: GPL-2.0
// The flame graph of the chosen threads and time. Only frames wide enough to see are built.

const flame = (() => {
  const ROW = 18, NARROWEST = 2, NARROWEST_TEXT = 18;
  const ALL = {name: "all", library: "", kind: "group"};
  const graph = $("flame"), groupFrames = new Map(), nodeOf = new WeakMap();
  // The cursor is the keyboard's place, as a path like the zoom.
  let tab = null, root = null, cursor = [];

  function groupFrame(name) {
    if (!groupFrames.has(name)) groupFrames.set(name, {name, library: "", kind: "group", key: name});
    return groupFrames.get(name);
  }

  const reasonFrames = profile.states.map(name =>
    ({name: `[${name}]`, library: "", kind: "tag", key: `[${name}]`}));

  const GROUPINGS = {
    "thread name": id => groupFrame(threadById.get(id).name),
    thread: id => groupFrame(threadById.get(id).title),
    process: id => groupFrame(`${threadById.get(id).process} (${threadById.get(id).pid})`),
    mapping: (id, mapping) => mapping && groupFrame(mapping.name),
    nothing: () => null,
  };

  function amount(weight) {
    if (tab.unit === "nanoseconds") return duration(weight);
    if (tab.unit !== "pages") return weight.toLocaleString("en");
    return `${counted(weight, "page")}, ${(weight * profile.pageSize / 1024).toLocaleString("en")} KiB`;
  }

  function pathOf(group, stack, state) {
    let path = [...state ? [reasonFrames[state]] : [], ...stackFrames(stack)];
    if (!chosen.kernel) path = path.filter(frame => frame.kind !== "kernel");
    if (!chosen.invert) path.reverse();
    return group ? [group, ...path] : path;
  }

  // One entry for each group, stack and state. A wait counts for as much of it as is in the range.
  function collect() {
    const [from, to] = chosenRange(), threads = chosenThreads(), ids = new Set(threads.map(({id}) => id));
    const grouping = GROUPINGS[$("group").value], groups = new Map(), entries = [];
    const add = (view, id, mapping, stack, state, weight) => {
      if (!weight || (view.wall && chosen.hiddenStates.includes(state))) return;
      const group = grouping(id, mapping), key = stack * profile.states.length + state;
      if (!groups.has(group)) groups.set(group, new Map());
      let entry = groups.get(group).get(key);
      if (!entry) {
        entries.push(entry = {path: pathOf(group, stack, state), weight: 0, stack, state});
        groups.get(group).set(key, entry);
      }
      entry.weight += weight;
    };
    for (const view of tab.views) {
      for (const {time, weight, stack, id, mapping} of view.samples)
        if (time >= from && time <= to && ids.has(id)) add(view, id, mapping, stack, RUNNING, weight);
      for (const thread of view.waits ? threads : [])
        for (const {start, ready, end, state, stack, detail, idle} of intervalsBetween(thread, from, to)) {
          if (state === RUNNING || !(detail & HAS_SAMPLES)) continue;
          if (chosen.idle || !idle) add(view, thread.id, null, stack, state, overlap(start, ready, from, to));
          add(view, thread.id, null, stack, RUNNABLE, overlap(ready, end, from, to));
        }
    }
    return entries;
  }

  // A frame is as wide as its mean in both recordings, so that one which is gone still shows.
  function collectChanges() {
    const changed = new Set(tab.views[0].changes.filter(each => each.changed).map(({stack}) => stack));
    return tab.views[0].changes.filter(({before, after}) => before || after).map(({stack, before, after}) => {
      const verdicts = [];
      for (let at = stack; at; at = callerOf[at]) verdicts.push(changed.has(at));
      return {path: stackFrames(stack).reverse(), weight: (before + after) / 2, state: RUNNING,
              before, after, verdicts: [tab.views[0].changed, ...verdicts.reverse()]};
    });
  }

  function changeOf({entries, depth}) {
    const sum = side => entries.reduce((total, entry) => total + entry[side], 0);
    return {before: sum("before"), after: sum("after"), changed: entries[0].verdicts[depth]};
  }

  function describe(node) {
    if (!profile.isDiff)
      return [node.frame.name, node.frame.library,
              `${amount(node.weight)}, ${percent(node.weight, root.weight)} of all`,
              tab.views.some(view => view.waits) && describeTimes(node.times).join(", ")];
    const {before, after, changed} = changeOf(node);
    return [node.frame.name, node.frame.library, `from ${amount(before)} to ${amount(after)}`,
            !changed ? "within noise" : !before ? "new" :
              `${after > before ? "+" : ""}${percent(after - before, before)}`];
  }

  function colourOfChange(node) {
    const {before, after, changed} = changeOf(node);
    const strength = Math.min(1, 2 * Math.abs(after - before) / Math.max(before, after));
    return changed ? `hsl(${after > before ? 4 : 217} 90% ${86 - 22 * strength}%)` : "#dfe3ea";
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
    const text = chosen.search.trim().toLowerCase();
    return new Set(text ? [...frames, ...reasonFrames, ...groupFrames.values()].filter(({name, library}) =>
      name.toLowerCase().includes(text) || library.toLowerCase().includes(text)) : []);
  }

  function box(node, left, share, {room, matches, top, focus}) {
    const div = element("div", {className: node.frame.kind},
                        share * room >= NARROWEST_TEXT ? node.frame.name : "");
    if (node === root && !profile.isDiff) div.append(`: ${amount(root.weight)}`);
    div.classList.toggle("match", matches.has(node.frame));
    div.classList.toggle("above", node.depth < top.depth);
    div.classList.toggle("cursor", node === focus);
    div.style = `left: ${100 * left}%; width: ${100 * share}%; top: ${node.depth * ROW}px;` +
      `background: ${profile.isDiff ? colourOfChange(node) : colourOf(node)}`;
    nodeOf.set(div, node);
    return div;
  }

  // As far along the path of keys as there are frames.
  function nodeAt(keys) {
    let node = root;
    for (const key of keys) {
      const child = childrenOf(node).find(({frame}) => frame.key === key);
      if (!child) break;
      node = child;
    }
    return node;
  }

  const keysOf = node => node.parent ? [...keysOf(node.parent), node.frame.key] : [];

  function paint() {
    const top = nodeAt(chosen.zoom), room = graph.clientWidth, matches = matcher();
    const look = {room, matches, top, focus: nodeAt(cursor)};
    const boxes = document.createDocumentFragment(), pending = [[top, 0]];
    let depth = 0;
    for (let node = top.parent; node; node = node.parent) boxes.append(box(node, 0, 1, look));
    while (root.weight && pending.length) {
      let [node, left] = pending.pop();
      boxes.append(box(node, left, node.weight / top.weight, look));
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
      chosen.search.trim() && `${percent(found, root.weight)} match: ${amount(found)}`;
  }

  function showControls() {
    tab = tabs.find(({name}) => name === chosen.tab) ?? tabs[0];
    for (const other of tabs) other.button.ariaSelected = other === tab;
    const names = Object.keys(GROUPINGS).filter(name => tab.views[0].samples[0]?.mapping || name !== "mapping");
    if ($("group").length !== names.length) $("group").replaceChildren(...names.map(name => new Option(name)));
    $("group").value = names.includes(chosen.group) ? chosen.group : names[0];
  }

  function draw() {
    showControls();
    root = makeNode(ALL, null, profile.isDiff ? collectChanges() : collect());
    paint();
    calls.draw(root.entries, amount);
  }

  function makeTabs() {
    const wall = profile.views.filter(view => view.wall);
    const list = profile.views.map(view => ({name: view.name, unit: view.unit, views: [view]}));
    if (wall.length === 2 && wall[0].waits !== wall[1].waits)
      list.unshift({name: "wall time", unit: "nanoseconds", views: wall});
    for (const each of list) {
      each.button = element("button", {role: "tab", onclick: () => update({tab: each.name, zoom: []})}, each.name);
      $("tabs").append(each.button);
    }
    return list;
  }

  function zoomTo(node) {
    const isFunction = !["group", "tag"].includes(node.frame.kind);
    cursor = keysOf(node);
    update({zoom: cursor, calls: isFunction ? node.frame.key : DEFAULTS.calls});
  }

  const sibling = (node, way) => node.parent && childrenOf(node.parent)[childrenOf(node.parent).indexOf(node) + way];
  const MOVES = new Map(Object.entries({
    ArrowUp: node => node.parent,
    ArrowDown: node => childrenOf(node)[0],
    ArrowLeft: node => sibling(node, -1),
    ArrowRight: node => sibling(node, 1),
    Home: () => root,
    Enter: node => node,
  }));

  graph.onkeydown = event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !MOVES.has(event.key) || !root.weight) return;
    event.preventDefault();
    const node = MOVES.get(event.key)(nodeAt(cursor)) ?? nodeAt(cursor);
    cursor = keysOf(node);
    if (event.key === "Enter") zoomTo(node); else paint();
    $("flame-status").textContent = describe(nodeAt(cursor)).filter(Boolean).join(" · ");
    graph.querySelector(".cursor")?.scrollIntoView({block: "nearest"});
  };
  graph.onclick = event => {
    if (nodeOf.has(event.target)) zoomTo(nodeOf.get(event.target));
  };
  graph.onpointermove = event => showTooltip(event, nodeOf.has(event.target) && describe(nodeOf.get(event.target)));
  graph.onpointerleave = event => showTooltip(event, null);

  const tabs = makeTabs();
  return {draw, paint};
})();
