// SPDX-License-Identifier: GPL-2.0
// What page.c wrote, and small shared helpers.
// Names come from the device, so they reach the page only as text nodes and canvas text.
"use strict";

const $ = id => document.getElementById(id);
const profile = JSON.parse($("profile-0").textContent);
const KINDS = ["user", "kernel", "label", "tag", "inlined", "java"];

// Calls visit() with each row's shape and amounts. page.h describes the packing.
function readRows(id, shapeSize, nrAmounts, visit) {
  const ENDING_DIGITS = 31, OTHER_DIGITS = 62, text = $(id).textContent, shapes = [];
  let at = 0;
  const number = () => {
    for (let value = 0; ;) {
      const code = text.charCodeAt(at++), digit = code - 33 - (code > 60);
      if (!(digit >= ENDING_DIGITS)) return value * ENDING_DIGITS + digit;
      value = value * OTHER_DIGITS + digit - ENDING_DIGITS;
    }
  };
  while (at < text.length) {
    const index = number() || shapes.push(Array.from({length: 1 + shapeSize}, number));
    let [signs, ...row] = shapes[index - 1];
    for (let i = 0; i < nrAmounts; i++, signs = Math.floor(signs / 3))
      row.push(signs % 3 && (signs % 3 === 1 ? number() : -number()));
    visit(...row);
  }
}

// A frame's key stands for it in the address.
const frames = profile.frames.map(([name, library, kind], key) =>
  ({name: KINDS[kind] === "inlined" ? `${name} (inlined)` : name, library, kind: KINDS[kind], key}));
const callerOf = [0], frameOf = [null];
readRows("stacks-0", 1, 1, (frame, distance) => {
  callerOf.push(frameOf.length - 1 - distance);
  frameOf.push(frames[frame]);
});

// Innermost first.
function stackFrames(stack) {
  const list = [];
  for (; stack; stack = callerOf[stack]) list.push(frameOf[stack]);
  return list;
}

function duration(ns) {
  if (ns >= 1e10) return `${(ns / 1e9).toFixed(2)} s`;
  return ns >= 1e6 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e3).toFixed(1)} µs`;
}

const seconds = ns => `${(ns / 1e9).toFixed(3)} s`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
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
