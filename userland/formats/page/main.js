// SPDX-License-Identifier: GPL-2.0
// The header and the controls that all parts of the page share.

function update(changes) {
  Object.assign(chosen, changes);
  const [from, to] = chosenRange(), threads = chosenThreads();
  $("scope").textContent =
    `${threads.length === 1 ? threads[0].title : counted(threads.length, "thread")}, ` +
    `${seconds(from)} to ${seconds(to)} (${duration(to - from)}). ` +
    "Click a thread or a wait; drag to select time; Ctrl+wheel zooms, Shift+wheel pans.";
  $("zoom-time").disabled = !chosen.range;
  for (const button of $("legend").children)
    button.ariaPressed = !chosen.hiddenStates.has(Number(button.value));
  waits.draw();
  timeline.draw();
  flame.draw();
}

function reset() {
  $("thread-search").value = $("search").value = "";
  flame.unzoom();
  update({window: [profile.from, profile.to], range: null, threads: new Set(),
          hiddenStates: new Set()});
}

function showHeader() {
  const events = [...new Map(profile.views.map(view => [view.event, view])).values()];
  const sum = field => events.reduce((total, view) => total + view[field], 0);
  document.title = `armstack: ${profile.command}`;
  $("command").textContent = $("command").title = profile.command;
  $("summary").textContent = [
    duration(profile.to - profile.from), counted(sum("recorded"), "sample"),
    counted(sum("cut"), "cut stack"), `${counted(profile.lost, "record")} lost`,
  ].join(" · ");

  const lines = [...profile.notes, ...profile.stops.map(([count, reason, place]) =>
    `${counted(count, "stack")} cut at ${place}: ${reason}`)];
  $("notes").hidden = !lines.length;
  $("notes").firstChild.append(lines[0] + (lines.length > 1 ? ` (and ${lines.length - 1} more)` : ""));
  for (const line of lines) $("notes").lastChild.append(element("li", {}, line));
}

function showLegend() {
  const present = new Set([RUNNING]);
  for (const thread of profile.threads)
    for (const {state, ready, end} of thread.intervals)
      present.add(state).add(end > ready ? RUNNABLE : state);
  for (const state of [...present].sort((a, b) => a - b)) {
    const onclick = () => {
      if (!chosen.hiddenStates.delete(state)) chosen.hiddenStates.add(state);
      update();
    };
    $("legend").append(element("button", {value: state, title: "Hide or show this state", onclick},
                               swatch(state), profile.states[state]));
  }
}

$("reset").onclick = reset;
$("zoom-time").onclick = () => update({window: chosen.range, range: null});
$("thread-search").oninput = () => update({threads: new Set()});
addEventListener("keydown", event => {
  if (event.target.type === "search") return;
  if (event.key === "Escape") reset();
  if (event.key === "/") {
    event.preventDefault();
    $("search").focus();
  }
});

showHeader();
showLegend();
update();
// A scroll bar that comes or goes changes the width too, and the window tells nobody.
new ResizeObserver(timeline.draw).observe($("rows"));
addEventListener("resize", flame.paint);
matchMedia("(prefers-color-scheme: dark)").onchange = timeline.draw;
