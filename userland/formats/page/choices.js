// SPDX-License-Identifier: GPL-2.0
// What the reader has chosen. All of it is in the address, so a reload, Back and a link keep it.

const DEFAULTS = {
  window: [profile.from, profile.to],
  range: [],
  threads: [],
  folded: [],
  hiddenStates: [],
  wait: [], // its thread, and its index there
  filter: "",
  tab: "",
  group: "thread name",
  kernel: true,
  invert: false,
  idle: true,
  search: "",
  zoom: [], // the keys of a path of frames, so that it outlives a change of threads or time
  calls: -1, // the frame whose callers and callees are listed
};

// Change it only through update().
const chosen = {};

// A link may have been cut short, or made for another page.
function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const isStretch = list => list.length === 2 && list.every(Number.isFinite) && list[0] < list[1];
  for (const [name, usual] of Object.entries(DEFAULTS)) {
    let value = null;
    try {
      value = JSON.parse(parameters.get(name));
    } catch {}
    const fits = value?.constructor === usual.constructor &&
      (!["window", "range"].includes(name) || isStretch(value));
    chosen[name] = fits ? value : usual;
  }
}

// A change that comes in many small steps, such as typing, is one step for Back.
function update(changes, series = null) {
  Object.assign(chosen, changes);
  const differences = Object.entries(chosen).map(([name, value]) => [name, JSON.stringify(value)])
    .filter(([name, text]) => text !== JSON.stringify(DEFAULTS[name]));
  const address = `#${new URLSearchParams(differences)}`;
  if (address !== (location.hash || "#"))
    history[series && series === history.state ? "replaceState" : "pushState"](series, "", address);
  drawPage();
}

const toggled = (list, item) =>
  list.includes(item) ? list.filter(other => other !== item) : [...list, item];
