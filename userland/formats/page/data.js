// SPDX-License-Identifier: GPL-2.0
// The threads, waits and samples that html.c wrote, and which of them the reader has chosen.

const RUNNING = 0, RUNNABLE = 1;
const BEGAN_EARLIER = 1, STILL_WAITING = 2, IDLE = 4, HAS_SAMPLES = 128;
const NO_WAKER = -2, INTERRUPT = -1;

// Hue, saturation and lightness of each state.
const STATE_COLOURS = [
  [140, 50, 47], [46, 95, 55], [2, 78, 60], [217, 82, 62], [275, 60, 66],
  [215, 16, 76], [186, 55, 58], [26, 90, 60], [30, 28, 58], [320, 18, 64],
];
const MARKER_COLOUR = "hsl(255 65% 76%)";

const threadById = new Map(profile.threads.map(thread => [thread.id, thread]));

function stateColour(state, lightness) {
  const [hue, saturation, own] = STATE_COLOURS[state];
  return `hsl(${hue} ${saturation}% ${lightness ?? own}%)`;
}

function readIntervals(thread) {
  const intervals = [];
  readRows(`intervals-${thread.id}`, 7, 3,
           (state, stack, detail, waker, wakerStack, object, holder, gap, blocked, runnable) => {
    const start = (intervals.at(-1)?.end ?? 0) + gap;
    intervals.push({
      thread, index: intervals.length, start, ready: start + blocked, end: start + blocked + runnable,
      state, stack, detail, waker: waker - 2, wakerStack, object: frames[object - 1]?.name,
      holder: holder - 1, idle: state !== RUNNING && Boolean(detail & IDLE),
    });
  });
  return intervals;
}

// Those of a view that is not of waits.
function readSamples(index) {
  const samples = [];
  let time = 0, weight = 0;
  readRows(`samples-${index}`, 3, 2, (stack, id, mapping, later, heavier) => samples.push(
    {time: time += later, weight: weight += heavier, stack, id, mapping: frames[mapping - 1]}));
  return samples;
}

function readChanges(index) {
  const changes = [];
  readRows(`changes-${index}`, 2, 2,
           (stack, changed, before, after) => changes.push({stack, changed, before, after}));
  return changes;
}

profile.views.forEach((view, index) => {
  view.samples = profile.isDiff ? [] : readSamples(index);
  view.changes = profile.isDiff ? readChanges(index) : [];
});
const members = new Map();
for (const thread of profile.threads) {
  thread.intervals = readIntervals(thread);
  thread.title = `${thread.name} (${thread.tid})`;
  if (!members.has(thread.leader)) members.set(thread.leader, []);
  if (thread.shown) members.get(thread.leader).push(thread);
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

const chosenRange = () => chosen.range.length ? chosen.range : chosen.window;

function listedThreads() {
  const text = chosen.filter.trim().toLowerCase();
  return profile.threads
    .filter(thread => thread.shown &&
            `${thread.title} ${thread.process} ${thread.pid}`.toLowerCase().includes(text))
    .sort((a, b) => a.leader - b.leader || a.id - b.id);
}

const chosenThreads = () => chosen.threads.length ?
  chosen.threads.flatMap(id => threadById.get(id) ?? []) : listedThreads();

const describeTimes = times =>
  times.flatMap((time, state) => time ? `${profile.states[state]} ${duration(time)}` : []);

function swatch(state) {
  return element("span", {className: "swatch", style: `background: ${stateColour(state)}`});
}
