// SPDX-License-Identifier: GPL-2.0
// The longest waits, and the story of one: where it was, who ended it, and what held them up.

const waits = (() => {
  const LISTED = 30, MAX_CHAIN = 4, CULPRIT_SHARE = 0.1;
  let listed = [];

  // The chosen one, or else the first in the list.
  const shown = () => threadById.get(chosen.wait[0])?.intervals[chosen.wait[1]] ?? listed[0]?.wait;

  // As in the text report, idle waits come last.
  function longest() {
    const [from, to] = chosenRange(), found = [];
    for (const thread of chosenThreads())
      for (const wait of intervalsBetween(thread, from, to)) {
        const time = overlap(wait.start, wait.end, from, to);
        if (wait.state !== RUNNING && time && !chosen.hiddenStates.includes(wait.state) &&
            (chosen.idle || !wait.idle))
          found.push({wait, time, idle: wait.idle && !profile.ranksIdle});
      }
    return found.sort((a, b) => a.idle - b.idle || b.time - a.time).slice(0, LISTED);
  }

  function stackView(stack) {
    const list = stackFrames(stack), kernel = list.filter(frame => frame.kind === "kernel");
    const line = ({name, library, kind}) => element("div", {}, name, " ",
      element("span", {}, kind === "kernel" || name.startsWith(`${library}+`) ? "" : library));
    const folded = kernel.length ? [element("details", {},
      element("summary", {}, counted(kernel.length, "kernel frame")), ...kernel.map(line))] : [];
    return element("div", {className: "stack"}, ...folded,
                   ...list.filter(frame => frame.kind !== "kernel").map(line));
  }

  // The stack on which a thread was blocked for most of a stretch of time.
  function mainBlocker(thread, from, to) {
    const blockers = new Map();
    let main = null;
    for (const wait of intervalsBetween(thread, from, to)) {
      const time = overlap(wait.start, wait.ready, from, to), key = `${wait.stack} ${wait.state}`;
      if (wait.state === RUNNING || !time) continue;
      const blocker = blockers.get(key) ?? {time: 0, count: 0, longest: 0};
      blockers.set(key, blocker);
      blocker.time += time;
      blocker.count++;
      if (time > blocker.longest) Object.assign(blocker, {longest: time, wait});
      if (!main || blocker.time > main.time) main = blocker;
    }
    return main;
  }

  function* wakerViews(wait) {
    let from = wait.start, to = wait.ready;
    for (let link = 0; link < MAX_CHAIN; link++) {
      const woken = wait.waker !== NO_WAKER, thread = threadById.get(woken ? wait.waker : wait.holder);
      if (!woken && !thread) return;
      yield element("h3", {}, `${woken ? "Woken" : "Held up"} by ${thread?.title ?? "an interrupt"}`);
      yield stackView(wait.wakerStack);
      if (!thread) return;
      const times = describeTimes(timeByState(thread, from, to));
      if (times.length) yield element("p", {className: "hint"}, `Meanwhile: ${times.join(", ")}`);
      const blocker = mainBlocker(thread, from, to);
      if (!blocker || blocker.time < (to - from) * CULPRIT_SHARE) return;
      wait = blocker.wait;
      yield element("h3", {}, swatch(wait.state), `${thread.name} was itself blocked: `,
        element("button", {className: "link", onclick: () => choose(blocker.wait)},
          `${profile.states[wait.state]}, ${duration(blocker.time)} in ` +
          counted(blocker.count, "wait")));
      if (wait.object) yield element("p", {className: "hint"}, `On ${wait.object}`);
      yield stackView(wait.stack);
      from = Math.max(from, wait.start);
      to = Math.min(to, wait.ready);
    }
  }

  function story(wait) {
    const facts = [`From ${seconds(wait.start)}`];
    if (wait.object) facts.push(`on ${wait.object}`);
    if (wait.idle) facts.push("idle");
    if (wait.state !== RUNNABLE && wait.end > wait.ready)
      facts.push(`runnable for the last ${duration(wait.end - wait.ready)}`);
    if (wait.stack && wait.detail & BEGAN_EARLIER) facts.push("began before the recording");
    if (wait.stack && wait.detail & STILL_WAITING) facts.push("still waiting at the end");
    const select = () => update({range: [wait.start, wait.end]});
    return [
      element("h3", {}, swatch(wait.state), `${wait.thread.title}: ` +
              `${profile.states[wait.state]} for ${duration(wait.end - wait.start)}`),
      element("p", {className: "hint"}, `${facts.join("; ")}. `,
              element("button", {id: "select-time", className: "link", onclick: select}, "Select this time")),
      stackView(wait.stack), ...wakerViews(wait),
    ];
  }

  function choose(wait) {
    timeline.reveal(wait.thread);
    update({wait: [wait.thread.id, wait.index]});
  }

  function drawList() {
    $("longest").replaceChildren(...listed.map(({wait, time}) =>
      element("button", {id: `wait-${wait.thread.id}-${wait.index}`, onclick: () => choose(wait)},
              element("b", {}, duration(time)), swatch(wait.state),
              `${wait.idle ? "idle" : profile.states[wait.state]} · ${wait.thread.title}`)));
    if (!listed.length) $("longest").append(element("p", {className: "hint"}, "None here."));
  }

  // The list stays as it is, with its scroll position, while only the chosen wait changes.
  function draw() {
    const old = listed;
    listed = longest();
    if (!old.length || old.length !== listed.length ||
        old.some(({wait, time}, i) => wait !== listed[i].wait || time !== listed[i].time))
      drawList();
    listed.forEach(({wait}, i) => { $("longest").children[i].ariaCurrent = wait === shown(); });
    $("detail").replaceChildren(...shown()?.thread ? story(shown()) : []);
  }

  $("waits").hidden = !profile.threads.some(thread => thread.intervals.length);
  return {draw, choose, shown};
})();
