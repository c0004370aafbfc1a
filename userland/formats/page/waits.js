// SPDX-License-Identifier: GPL-2.0
// The longest waits, and the story of one: where it was, who ended it, and what held them up.

const waits = (() => {
  const LISTED = 30, MAX_CHAIN = 4, CULPRIT_SHARE = 0.1;
  const IDLE = BEGAN_EARLIER | STILL_WAITING;
  let listed = [];

  // As in the text report, a wait that spans the whole recording comes last.
  function longest() {
    const [from, to] = chosenRange(), found = [];
    for (const thread of chosenThreads())
      for (const wait of intervalsBetween(thread, from, to)) {
        const time = overlap(wait.start, wait.end, from, to);
        if (wait.state !== RUNNING && time && !chosen.hiddenStates.has(wait.state))
          found.push({wait, time, idle: (wait.detail & IDLE) === IDLE});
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
    for (let link = 0; link < MAX_CHAIN && wait.waker !== NO_WAKER; link++) {
      const thread = threadById.get(wait.waker);
      yield element("h3", {}, `Woken by ${wait.waker === INTERRUPT ? "an interrupt" : thread.title}`);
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
      yield stackView(wait.stack);
      from = Math.max(from, wait.start);
      to = Math.min(to, wait.ready);
    }
  }

  function story(wait) {
    const facts = [`From ${seconds(wait.start)}`];
    if (wait.state !== RUNNABLE && wait.end > wait.ready)
      facts.push(`runnable for the last ${duration(wait.end - wait.ready)}`);
    if (wait.stack && wait.detail & BEGAN_EARLIER) facts.push("began before the recording");
    if (wait.stack && wait.detail & STILL_WAITING) facts.push("still waiting at the end");
    const select = () => update({range: [wait.start, wait.end]});
    return [
      element("h3", {}, swatch(wait.state), `${wait.thread.title}: ` +
              `${profile.states[wait.state]} for ${duration(wait.end - wait.start)}`),
      element("p", {className: "hint"}, `${facts.join("; ")}. `,
              element("button", {className: "link", onclick: select}, "Select this time")),
      stackView(wait.stack), ...wakerViews(wait),
    ];
  }

  function show() {
    listed.forEach(({wait}, i) => { $("longest").children[i].ariaCurrent = wait === chosen.wait; });
    $("detail").replaceChildren(...chosen.wait ? story(chosen.wait) : []);
  }

  function choose(wait) {
    chosen.wait = wait;
    show();
    timeline.reveal(wait.thread);
    timeline.draw();
  }

  function draw() {
    listed = longest();
    $("longest").replaceChildren(...listed.map(({wait, time}) =>
      element("button", {onclick: () => choose(wait)}, element("b", {}, duration(time)),
              swatch(wait.state), `${profile.states[wait.state]} · ${wait.thread.title}`)));
    if (!listed.length) $("longest").append(element("p", {className: "hint"}, "None here."));
    if (!listed.some(({wait}) => wait === chosen.wait)) chosen.wait = listed[0]?.wait ?? null;
    show();
  }

  $("waits").hidden = !profile.threads.some(thread => thread.intervals.length);
  return {draw, choose};
})();
