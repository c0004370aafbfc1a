// SPDX-License-Identifier: GPL-2.0
// What the pointer and the keys do on the timeline.

(() => {
  const SHORTEST_WINDOW = 1e4, KEY_STEPS = 50;
  const canvas = $("timeline"), {cursor, toTime} = timeline;
  let drag = null, anchor = null;

  function describe({thread, label, marker, interval}) {
    if (marker)
      return [marker.name, marker.end > marker.start && duration(marker.end - marker.start),
              `at ${seconds(marker.start)}`];
    if (interval?.state === RUNNING)
      return [`running for ${duration(interval.end - interval.start)}`,
              `${thread.title} on CPU ${interval.detail}`];
    if (interval)
      return [`${profile.states[interval.state]} for ${duration(interval.end - interval.start)}`,
              thread.title, interval.object && `on ${interval.object}`,
              stackFrames(interval.stack).filter(frame => frame.kind !== "kernel").slice(0, 5)
                .map(frame => frame.name).join(" ← "),
              interval.waker !== NO_WAKER &&
                `woken by ${threadById.get(interval.waker)?.title ?? "an interrupt"}`];
    if (thread && label)
      return [thread.title, `in ${thread.process} (${thread.pid})`,
              ...describeTimes(timeByState(thread, ...chosenRange()))];
    return null;
  }

  function chooseRow({thread, others}, adds) {
    const ids = [thread, ...others].map(({id}) => id);
    const rest = chosen.threads.filter(id => !ids.includes(id));
    const drops = chosen.threads.includes(thread.id) && (adds || !rest.length);
    update({threads: drops ? rest : [...adds ? rest : [], ...ids]});
  }

  const fold = thread => update({folded: toggled(chosen.folded, thread.leader)});
  const stretch = (a, b) => a === b ? [] : [Math.min(a, b), Math.max(a, b)].map(Math.round);

  function click(event) {
    const at = timeline.hit(event), {row, marker, interval} = at;
    if (at.fold) fold(at.thread);
    else if (row) chooseRow(row, event.ctrlKey || event.metaKey || event.shiftKey);
    else if (marker && marker.end > marker.start) update({range: [marker.start, marker.end]});
    else if (interval && interval.state !== RUNNING) waits.choose(interval);
    else update({range: []});
  }

  // Scales the window about a time, and then moves it by a share of its length.
  function movedWindow(at, factor, shift) {
    const [from, to] = chosen.window, old = to - from || 1;
    const span = Math.min(profile.to - profile.from, Math.max(SHORTEST_WINDOW, old * factor));
    const start = at - (at - from) * span / old + shift * span;
    const first = Math.max(profile.from, Math.min(profile.to - span, start));
    return [first, first + span].map(Math.round);
  }

  function wheel(event) {
    const zooming = event.ctrlKey || event.metaKey;
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (!zooming && !event.shiftKey && Math.abs(sideways) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    chosen.window = movedWindow(toTime(event.offsetX), zooming ? 1.003 ** event.deltaY : 1,
                                zooming ? 0 : sideways / timeline.plotWidth());
    timeline.draw();
    clearTimeout(wheel.timer);
    wheel.timer = setTimeout(() => update({}, "window"), 150);
  }

  canvas.onpointerdown = event => {
    if (event.button) return;
    drag = {x: event.offsetX, selects: !timeline.hit(event).label};
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    if (drag?.selects && (cursor.range || Math.abs(event.offsetX - drag.x) > 3)) {
      cursor.range = stretch(toTime(drag.x), toTime(event.offsetX));
      showTooltip(event, [duration(Math.abs(toTime(drag.x) - toTime(event.offsetX)))]);
      timeline.draw();
    } else {
      const at = timeline.hit(event);
      canvas.style.cursor = at.label ? "pointer" : "crosshair";
      showTooltip(event, describe(at));
    }
  };
  canvas.onpointerup = event => {
    const range = cursor.range, pressed = drag;
    drag = cursor.range = null;
    if (range) update({range});
    else if (pressed) click(event);
  };
  canvas.onpointercancel = () => { drag = cursor.range = null; };
  canvas.onpointerleave = event => showTooltip(event, null);
  canvas.addEventListener("wheel", wheel, {passive: false});

  const rowIndex = () => Math.max(0, timeline.rows().findIndex(({thread, others}) =>
    thread === cursor.thread || others.includes(cursor.thread)));
  const intervalAtCursor = () => intervalsBetween(cursor.thread, cursor.time, cursor.time).next().value;

  function showCursor() {
    const [from, to] = chosen.window;
    cursor.thread = timeline.rows()[rowIndex()]?.thread;
    cursor.time = Math.max(from, Math.min(to, cursor.time ?? from));
    if (!cursor.thread) return;
    const lines = describe({thread: cursor.thread, interval: intervalAtCursor()}) ?? [cursor.thread.title];
    $("timeline-status").textContent = [seconds(cursor.time), ...lines].filter(Boolean).join(" · ");
    timeline.reveal(cursor.thread);
    timeline.draw();
  }

  function moveTo(time, selects) {
    const [from, to] = chosen.window, changes = {};
    anchor = selects ? anchor ?? cursor.time : null;
    cursor.time = Math.max(profile.from, Math.min(profile.to, time));
    const beyond = cursor.time - Math.max(from, Math.min(to, cursor.time));
    if (beyond) changes.window = movedWindow(from, 1, beyond / (to - from));
    if (selects) changes.range = stretch(anchor, cursor.time);
    if (beyond || selects) update(changes, "window");
  }

  function goToWait(way) {
    const isNext = ({state, start}) => state !== RUNNING && Math.sign(start - cursor.time) === way;
    const wait = cursor.thread.intervals[way > 0 ? "find" : "findLast"](isNext);
    if (!wait) return;
    moveTo(wait.start, false);
    waits.choose(wait);
  }

  const step = () => (chosen.window[1] - chosen.window[0]) / KEY_STEPS;
  const goToRow = index => { cursor.thread = timeline.rows()[index]?.thread ?? cursor.thread; };
  const zoom = factor => update({window: movedWindow(cursor.time, factor, 0)}, "window");
  const KEYS = new Map(Object.entries({
    ArrowUp: () => goToRow(rowIndex() - 1),
    ArrowDown: () => goToRow(rowIndex() + 1),
    ArrowLeft: event => moveTo(cursor.time - step(), event.shiftKey),
    ArrowRight: event => moveTo(cursor.time + step(), event.shiftKey),
    Home: event => moveTo(chosen.window[0], event.shiftKey),
    End: event => moveTo(chosen.window[1], event.shiftKey),
    Enter: event => chooseRow(timeline.rows()[rowIndex()], event.shiftKey),
    " ": () => chooseRow(timeline.rows()[rowIndex()], true),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    n: () => goToWait(1),
    p: () => goToWait(-1),
    f: () => fold(cursor.thread),
  }));

  canvas.onkeydown = event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !KEYS.has(event.key)) return;
    event.preventDefault();
    showCursor();
    if (cursor.thread) KEYS.get(event.key)(event);
    showCursor();
  };
  canvas.onfocus = showCursor;
  canvas.onblur = timeline.draw;
})();
