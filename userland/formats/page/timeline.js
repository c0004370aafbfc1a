// SPDX-License-Identifier: GPL-2.0
// A row for each thread: its states over time, and its markers. Only visible rows are drawn.

const timeline = (() => {
  const STATES = 20, LANE = 15, MAX_LANES = 4, RULER = 18, INDENT = 16;
  const canvas = $("timeline"), scroller = $("rows");
  // The keyboard's place, and a stretch of time that is being dragged over.
  const cursor = {thread: null, time: null, range: null};
  let rows = [], width = 0, labels = 0;

  const toX = time =>
    labels + (time - chosen.window[0]) / (chosen.window[1] - chosen.window[0] || 1) * plotWidth();
  const plotWidth = () => Math.max(1, width - labels);
  const toTime = x => chosen.window[0] +
    Math.min(1, Math.max(0, (x - labels) / plotWidth())) * (chosen.window[1] - chosen.window[0]);
  const themeColour = name => getComputedStyle(canvas).getPropertyValue(`--${name}`);

  // Markers that overlap get lanes of their own, the outer one first.
  function assignLanes(thread) {
    const ends = [];
    thread.markers = thread.markers.sort((a, b) => a[0] - b[0] || b[1] - a[1])
      .map(([start, end, name]) => {
        let lane = ends.findIndex(time => time <= start);
        if (lane < 0) lane = Math.min(ends.length, MAX_LANES - 1);
        ends[lane] = end;
        return {start, end, name, lane};
      });
    thread.height = STATES + ends.length * LANE;
  }

  // With no context switches, a thread's samples are all that shows when it was busy.
  function collectTicks() {
    for (const view of profile.views)
      for (const {time, id} of view.samples) {
        const thread = threadById.get(id);
        if (!thread.intervals.length) (thread.ticks ??= []).push(time);
      }
  }

  function prepare(target, height) {
    target.width = width * devicePixelRatio;
    target.height = height * devicePixelRatio;
    target.style.width = `${width}px`;
    target.style.height = `${height}px`;
    const pen = target.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    return pen;
  }

  function drawText(pen, text, x, y, room) {
    pen.save();
    pen.beginPath();
    pen.rect(x, y - 8, room, 16);
    pen.clip();
    pen.fillText(text, x, y);
    pen.restore();
  }

  function drawRuler() {
    const pen = prepare($("ruler"), RULER), [from, to] = chosen.window;
    const rough = Math.max(1, (to - from) / plotWidth() * 90);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
    const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));
    pen.fillStyle = themeColour("dim");
    for (let n = Math.ceil(from / step), last = n + width; n * step <= to && n < last; n++) {
      const label = `${(n * step / 1e9).toFixed(digits)} s`, x = toX(n * step);
      pen.fillRect(x, 4, 1, RULER);
      if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, 9);
    }
  }

  // Many intervals can share a pixel, which is then divided among their states by time.
  function drawStates(pen, thread, y) {
    const count = profile.states.length, pixels = Math.ceil(plotWidth()), height = STATES - 4;
    const shares = new Float32Array(pixels * count);
    const add = (start, end, state) => {
      const left = Math.max(0, toX(start) - labels), right = Math.min(pixels, toX(end) - labels);
      for (let x = Math.floor(left); x < right; x++)
        shares[x * count + state] += overlap(left, right, x, x + 1);
    };
    for (const {start, ready, end, state} of intervalsBetween(thread, ...chosen.window)) {
      add(start, ready, state);
      add(ready, end, RUNNABLE);
    }
    const filled = new Float32Array(pixels);
    for (let state = 0; state < count; state++) {
      pen.fillStyle = stateColour(state);
      pen.globalAlpha = chosen.hiddenStates.includes(state) ? 0.15 : 1;
      for (let x = 0; x < pixels; x++) {
        const share = shares[x * count + state] * height;
        if (!share) continue;
        filled[x] += share;
        pen.fillRect(labels + x, y + 2 + height - filled[x], 1, share);
      }
    }
    pen.globalAlpha = 1;
  }

  function drawTicks(pen, thread, y) {
    pen.fillStyle = stateColour(RUNNING);
    for (const x of new Set(thread.ticks.map(time => Math.floor(toX(time)))))
      if (x >= labels) pen.fillRect(x, y + 2, 1, STATES - 4);
  }

  function drawMarkers(pen, thread, y) {
    for (const {start, end, name, lane} of thread.markers) {
      if (end < chosen.window[0] || start > chosen.window[1]) continue;
      const left = Math.max(labels, toX(start)), room = Math.min(width, toX(end)) - left;
      const top = y + STATES + lane * LANE;
      pen.fillStyle = start === end ? themeColour("text") : MARKER_COLOUR;
      pen.fillRect(left, top, Math.max(2, room - 1), LANE - 2);
      pen.fillStyle = "#14171c";
      if (room > 20) drawText(pen, name, left + 3, top + LANE / 2, room - 6);
    }
  }

  function drawRow(pen, {thread, top, others, isFirst}) {
    const y = top - scroller.scrollTop, indent = isFirst ? INDENT : INDENT + 8;
    const folds = isFirst && members.get(thread.leader).length > 1;
    if (chosen.threads.includes(thread.id)) {
      pen.fillStyle = themeColour("chosen");
      pen.fillRect(0, y, width, thread.height);
    }
    pen.fillStyle = themeColour("text");
    if (folds) pen.fillText(others.length ? "\u25b8" : "\u25be", 4, y + STATES / 2);
    drawText(pen, thread.title + (others.length ? ` +${others.length}` : ""), indent, y + STATES / 2, labels - indent - 4);
    pen.fillStyle = themeColour("line");
    const born = Math.max(labels, toX(thread.born));
    pen.fillRect(born, y + STATES / 2, Math.max(0, toX(thread.died) - born), 1);
    if (thread.ticks) drawTicks(pen, thread, y); else drawStates(pen, thread, y);
    drawMarkers(pen, thread, y);
    if (thread === cursor.thread && canvas.matches(":focus-visible")) {
      pen.strokeStyle = pen.fillStyle = themeColour("accent");
      pen.strokeRect(0.5, y + 0.5, width - 1, thread.height - 1);
      pen.fillRect(toX(cursor.time) - 1, y, 2, thread.height);
    }
  }

  // A box around the chosen wait, and an arrow to it from its waker.
  function drawWait(pen, wait) {
    const middle = thread =>
      rows.find(row => row.thread === thread)?.top - scroller.scrollTop + STATES / 2;
    const y = middle(wait.thread), from = middle(threadById.get(wait.waker)), x = toX(wait.ready);
    pen.strokeStyle = pen.fillStyle = themeColour("text");
    pen.lineWidth = 1.5;
    pen.strokeRect(toX(wait.start), y - 8, toX(wait.end) - toX(wait.start), 16);
    if (isNaN(from) || from === y) return;
    const way = Math.sign(y - from), tip = y - 8 * way;
    pen.fillRect(x - 0.75, from, 1.5, tip - from);
    pen.beginPath();
    pen.arc(x, from, 3, 0, 2 * Math.PI);
    pen.moveTo(x, tip);
    pen.lineTo(x - 4, tip - 7 * way);
    pen.lineTo(x + 4, tip - 7 * way);
    pen.fill();
  }

  function drawOverlays(pen, height) {
    const range = cursor.range ?? chosen.range, wait = waits.shown();
    pen.beginPath();
    pen.rect(labels, 0, width, height);
    pen.clip();
    if (range.length) {
      const [left, right] = range.map(toX);
      pen.globalAlpha = 0.65;
      pen.fillStyle = themeColour("panel");
      pen.fillRect(0, 0, Math.max(0, left), height);
      pen.fillRect(right, 0, Math.max(0, width - right), height);
      pen.globalAlpha = 1;
      pen.fillStyle = themeColour("accent");
      for (const x of [left, right - 1]) pen.fillRect(x, 0, 1, height);
    }
    if (wait) drawWait(pen, wait);
  }

  // A folded process has the row of its first thread, which then stands for the others too.
  function layOut() {
    let total = 0;
    rows = [];
    for (const thread of listedThreads()) {
      const isFirst = rows.at(-1)?.thread.leader !== thread.leader;
      if (!isFirst && chosen.folded.includes(thread.leader)) {
        rows.at(-1).others.push(thread);
      } else {
        rows.push({thread, top: total, others: [], isFirst});
        total += thread.height;
      }
    }
    return total;
  }

  function draw() {
    const total = layOut();
    scroller.style.height = `${total}px`;
    const height = scroller.clientHeight;
    canvas.nextElementSibling.style.height = `${total - height}px`;
    width = scroller.clientWidth;
    labels = Math.min(170, Math.round(width / 3));
    drawRuler();
    const pen = prepare(canvas, height);
    for (const row of rows)
      if (overlap(row.top, row.top + row.thread.height, scroller.scrollTop,
                  scroller.scrollTop + height))
        drawRow(pen, row);
    drawOverlays(pen, height);
  }

  function hit(event) {
    const x = event.offsetX, y = event.offsetY + scroller.scrollTop;
    const row = rows.findLast(({top}) => top <= y), thread = row?.thread;
    if (!row || x < labels) return {thread, row, label: true, fold: x < INDENT && row?.isFirst};
    const lane = Math.floor((y - row.top - STATES) / LANE), time = toTime(x);
    if (lane >= 0)
      return {thread, marker: thread.markers.findLast(marker => marker.lane === lane &&
        toX(marker.start) - 2 <= x && x <= toX(marker.end) + 3)};
    return {thread, interval: intervalsBetween(thread, time, time).next().value};
  }

  function reveal(thread) {
    const top = rows.find(row => row.thread === thread)?.top;
    if (top < scroller.scrollTop || top + STATES > scroller.scrollTop + scroller.clientHeight)
      scroller.scrollTop = top - scroller.clientHeight / 2;
  }

  profile.threads.forEach(assignLanes);
  collectTicks();
  scroller.onscroll = draw;
  return {draw, reveal, hit, toTime, plotWidth, cursor, rows: () => rows};
})();
