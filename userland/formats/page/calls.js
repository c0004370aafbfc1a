// SPDX-License-Identifier: GPL-2.0
// The callers and callees of one function, in the stacks of the flame graph.

const calls = (() => {
  const LISTED = 15;

  // A stack counts once in each row, however often recursion passes through it.
  function add(rows, frame, entry, isSelf) {
    const row = rows.get(frame) ?? {frame, total: 0, self: 0};
    rows.set(frame, row);
    row.total += row.last === entry ? 0 : entry.weight;
    row.self += isSelf ? entry.weight : 0;
    row.last = entry;
  }

  function table(title, rows, amount) {
    const line = (tag, ...cells) => element("tr", {}, ...cells.map(cell => element(tag, {}, cell)));
    const sorted = [...rows.values()].sort((a, b) => b.total - a.total);
    return element("table", {}, line("th", "total", "self", title),
      ...sorted.slice(0, LISTED).map(({frame, total, self}) => line(
        "td", amount(total), self ? amount(self) : "-",
        element("button", {className: "link", onclick: () => update({calls: frame.key})}, frame.name))),
      ...sorted.length > LISTED ? [line("td", "", "", `and ${sorted.length - LISTED} more`)] : []);
  }

  function draw(entries, amount) {
    const frame = frames[chosen.calls], own = new Map(), callers = new Map(), callees = new Map();
    $("calls").hidden = !frame || profile.isDiff;
    if ($("calls").hidden) return;
    for (const entry of entries) {
      const path = stackFrames(entry.stack).filter(({kind}) => kind !== "tag" &&
                                                   (chosen.kernel || kind !== "kernel"));
      path.forEach((each, depth) => {
        if (each !== frame) return;
        add(own, frame, entry, !depth);
        if (path[depth + 1]) add(callers, path[depth + 1], entry, !depth);
        if (depth) add(callees, path[depth - 1], entry, depth === 1);
      });
    }
    const {total = 0, self = 0} = own.get(frame) ?? {};
    $("calls").replaceChildren(
      element("h2", {}, `${frame.name}: total ${amount(total)}, self ${amount(self)}`),
      table("caller", callers, amount), table("callee", callees, amount));
  }

  return {draw};
})();
