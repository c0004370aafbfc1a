// SPDX-License-Identifier: GPL-2.0
// The profile that html.c wrote, what the reader has chosen of it, and small shared helpers.
// Names come from the device, so they reach the page only as text nodes and canvas text.
"use strict";

const $ = id => document.getElementById(id);
const block = (name, number = 0) => JSON.parse($(`${name}-${number}`).textContent);

const profile = block("profile");
const RUNNING = 0, RUNNABLE = 1;
const BEGAN_EARLIER = 1, STILL_WAITING = 2;
const NO_WAKER = -1, INTERRUPT = -2;
const KINDS = ["user", "kernel", "label", "tag", "inlined", "java"];

// Hue, saturation and lightness of each state.
const STATE_COLOURS = [
  [140, 50, 47], [46, 95, 55], [2, 78, 60], [217, 82, 62], [275, 60, 66],
  [215, 16, 76], [186, 55, 58], [26, 90, 60], [30, 28, 58], [320, 18, 64],
];
const MARKER_COLOUR = "hsl(255 65% 76%)";

const frames = profile.frames.map(([name, library, kind]) =>
  ({name: KINDS[kind] === "inlined" ? `${name} (inlined)` : name, library, kind: KINDS[kind]}));
const stackRows = block("stacks");
const threadById = new Map(profile.threads.map(thread => [thread.id, thread]));

// What the reader has chosen. Change it through update(), in main.js.
const chosen = {
  window: [profile.from, profile.to],
  range: null,
  threads: new Set(),
  hiddenStates: new Set(),
  wait: null,
};

function stateColour(state, lightness) {
  const [hue, saturation, own] = STATE_COLOURS[state];
  return `hsl(${hue} ${saturation}% ${lightness ?? own}%)`;
}

// Innermost first.
function stackFrames(stack) {
  const list = [];
  for (; stack; stack = stackRows[2 * stack - 2])
    list.push(frames[stackRows[2 * stack - 1]]);
  return list;
}

function readIntervals(thread) {
  const rows = block("intervals", thread.id), intervals = [];
  for (let i = 0, end = 0; i < rows.length; i += 8) {
    const start = end + rows[i], ready = start + rows[i + 1];
    end = ready + rows[i + 2];
    intervals.push({
      thread, start, ready, end, state: rows[i + 3], stack: rows[i + 4], detail: rows[i + 5],
      waker: rows[i + 6], wakerStack: rows[i + 7],
    });
  }
  return intervals;
}

function forEachSample(view, visit) {
  const rows = view.rows;
  for (let i = 0, time = 0; i < rows.length; i += 6) {
    time += rows[i];
    visit(time, rows[i + 1], rows[i + 2], rows[i + 3], rows[i + 4], rows[i + 5]);
  }
}

profile.views.forEach((view, index) => { view.rows = block("samples", index); });
for (const thread of profile.threads) {
  thread.intervals = readIntervals(thread);
  thread.title = `${thread.name} (${thread.tid})`;
}

// The intervals of a thread that meet a stretch of time.
function* intervalsBetween(thread, from, to) {
  const intervals = thread.intervals;
  let low = 0, high = intervals.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (intervals[middle].end <= from) low = middle + 1; else high = middle;
  }
  for (; low < intervals.length && intervals[low].start <= to; low++)
    yield intervals[low];
}

const overlap = (start, end, from, to) => Math.max(0, Math.min(end, to) - Math.max(start, from));

function timeByState(thread, from, to) {
  const times = profile.states.map(() => 0);
  for (const {start, ready, end, state} of intervalsBetween(thread, from, to)) {
    times[state] += overlap(start, ready, from, to);
    times[RUNNABLE] += overlap(ready, end, from, to);
  }
  return times;
}

const chosenRange = () => chosen.range ?? chosen.window;

function listedThreads() {
  const text = $("thread-search").value.trim().toLowerCase();
  return profile.threads
    .filter(thread => thread.shown &&
            `${thread.title} ${thread.process} ${thread.pid}`.toLowerCase().includes(text))
    .sort((a, b) => a.leader - b.leader || a.id - b.id);
}

const chosenThreads = () => chosen.threads.size ? [...chosen.threads] : listedThreads();

function duration(ns) {
  if (ns >= 1e10) return `${(ns / 1e9).toFixed(2)} s`;
  return ns >= 1e6 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e3).toFixed(1)} µs`;
}

const seconds = ns => `${(ns / 1e9).toFixed(3)} s`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const describeTimes = times =>
  times.flatMap((time, state) => time ? `${profile.states[state]} ${duration(time)}` : []);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function swatch(state) {
  return element("span", {className: "swatch", style: `background: ${stateColour(state)}`});
}

function showTooltip(event, lines) {
  const tooltip = $("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map(line => element("div", {}, line)));
  tooltip.style.left = "0";
  const {width, height} = tooltip.getBoundingClientRect();
  const below = event.clientY + 16;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - width - 20))}px`;
  tooltip.style.top = `${below + height < innerHeight ? below : event.clientY - height - 8}px`;
}
