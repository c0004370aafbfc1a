// SPDX-License-Identifier: GPL-2.0
// top calls middle, which calls leaf. Between rounds of that, top waits for a millisecond.
const signal = new Int32Array(new SharedArrayBuffer(4));

function leaf(n) {
  let sum = 0;
  for (let i = 0; i < 40; i++) sum = (sum * 31 + n) | 0;
  return sum;
}

function middle(n) {
  let sum = 0;
  for (let i = 0; i < 2000; i++) sum ^= leaf(n + i);
  return sum;
}

function top(milliseconds) {
  for (const end = Date.now() + milliseconds; Date.now() < end;)
    Atomics.wait(signal, 0, middle(end & 0xffff) & 0, 1);
}

top(Number(process.argv[2]));
