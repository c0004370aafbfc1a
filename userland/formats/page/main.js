// SPDX-License-Identifier: GPL-2.0
// The header and the controls that all parts of the page share.

const FIELDS = {filter: "thread-search", search: "search"}, BOXES = ["kernel", "invert", "idle"];

function drawPage() {
  const [from, to] = chosenRange(), threads = chosenThreads();
  const focus = document.activeElement, part = focus?.closest("#calls, #detail");
  $("scope").textContent =
    `${threads.length === 1 ? threads[0].title : counted(threads.length, "thread")}, ` +
    `${seconds(from)} to ${seconds(to)} (${duration(to - from)})`;
  $("zoom-time").disabled = !chosen.range.length;
  $("fold").textContent = chosen.folded.length ? "Unfold all" : "Fold all";
  for (const button of $("legend").children)
    button.ariaPressed = !chosen.hiddenStates.includes(Number(button.value));
  for (const [name, id] of Object.entries(FIELDS)) $(id).value = chosen[name];
  for (const name of BOXES) $(name).checked = chosen[name];
  waits.draw();
  timeline.draw();
  flame.draw();
  // A button that was made anew must not leave the keyboard at the top of the page.
  if (focus && !focus.isConnected) ($(focus.id) ?? part)?.focus();
}

function reset() {
  const {window, range, threads, folded, hiddenStates, wait, filter, search, zoom, calls} = DEFAULTS;
  update({window, range, threads, folded, hiddenStates, wait, filter, search, zoom, calls});
}

function showHeader() {
  const events = [...new Map(profile.views.map(view => [view.event, view])).values()];
  const sum = field => profile[field] ?? events.reduce((total, view) => total + view[field], 0);
  document.title = `armstack: ${profile.command}`;
  $("command").textContent = $("command").title = profile.command;
  $("summary").textContent = [
    ...profile.isDiff ? [] : [duration(profile.to - profile.from)], counted(sum("recorded"), "sample"),
    counted(sum("cut"), "cut stack"), `${counted(profile.lost, "record")} lost`,
  ].join(" · ");

  const lines = [...profile.notes, ...profile.stops.map(([count, reason, place]) =>
    `${counted(count, "stack")} cut at ${place}: ${reason}`)];
  $("notes").hidden = !lines.length;
  $("notes").firstChild.append(lines[0] + (lines.length > 1 ? ` (and ${lines.length - 1} more)` : ""));
  for (const line of lines) $("notes").lastChild.append(element("li", {}, line));
}

function showFindings() {
  for (const [title, text, [id, index]] of profile.findings) {
    const wait = threadById.get(id)?.intervals[index];
    const link = wait ? element("button", {className: "link", onclick: () => waits.choose(wait)}, "Show") : "";
    $("findings").append(element("li", {}, element("b", {}, `${title}: `), `${text} `, link));
  }
}

function showLegend() {
  const present = new Set([RUNNING]);
  for (const thread of profile.threads)
    for (const {state, ready, end} of thread.intervals)
      present.add(state).add(end > ready ? RUNNABLE : state);
  for (const state of [...present].sort((a, b) => a - b)) {
    const onclick = () => update({hiddenStates: toggled(chosen.hiddenStates, state)});
    $("legend").append(element("button", {value: state, title: "Hide or show this state", onclick},
                               swatch(state), profile.states[state]));
  }
}

// Where idle waits are most of the time, they would leave the work no room in the flame graph.
function showsIdleAtFirst() {
  const time = {true: 0, false: 0};
  for (const thread of profile.threads)
    for (const {start, end, idle} of thread.shown ? thread.intervals : []) time[idle] += end - start;
  return Boolean(profile.ranksIdle) || time.true <= time.false;
}

function showAddress() {
  readAddress();
  drawPage();
}

$("reset").onclick = reset;
$("zoom-time").onclick = () => {
  update({window: chosen.range, range: []});
  $("timeline").focus();
};
$("fold").onclick = () => update({
  folded: chosen.folded.length ? [] : [...members.keys()].filter(id => members.get(id).length > 1),
});
$("thread-search").oninput = () => update({filter: $("thread-search").value, threads: []}, "filter");
$("search").oninput = () => update({search: $("search").value}, "search");
$("group").onchange = () => update({group: $("group").value});
for (const name of BOXES) $(name).onchange = () => update({[name]: $(name).checked});
addEventListener("keydown", event => {
  if (event.target.type === "search") return;
  if (event.key === "Escape") reset();
  if (event.key === "/") {
    event.preventDefault();
    $("search").focus();
  }
});
addEventListener("popstate", showAddress);

DEFAULTS.idle = showsIdleAtFirst();
document.body.className = profile.isDiff ? "diff" : "report";
showHeader();
showFindings();
showLegend();
showAddress();
// A scroll bar that comes or goes changes the width too, and the window tells nobody.
new ResizeObserver(timeline.draw).observe($("rows"));
addEventListener("resize", flame.paint);
matchMedia("(prefers-color-scheme: dark)").onchange = timeline.draw;
