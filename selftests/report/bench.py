#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""make bench-report: the time that each format takes, at two sizes."""

import os
import random
import subprocess

from recording import Recording
from scenes import BUILD, FORMATS, save

THREADS, STACKS, DEPTH, KERNEL_DEPTH = 50, 20000, 30, 6


def recording(samples):
    """Half CPU samples, half waits with their spans; each thread draws on 400 stacks."""
    rng, scene = random.Random(1), Recording()
    for number in range(2000):
        scene.kernel_symbol(0xc0000000 + 0x100 * number, f"kernel_{number}")
    for pid in range(1, THREADS + 1):
        scene.comm(pid, f"thread {pid}")
        scene.map(pid, 0x10000, 0x100000, "/nowhere/libbig.so")
    stacks = [([0x10000 + 64 * rng.randrange(2 if level < 18 else 5000) for level in range(DEPTH)],
               [0xc0000000 + 0x100 * rng.randrange(2000) for _ in range(KERNEL_DEPTH)])
              for _ in range(STACKS)]
    for number in range(samples // 2):
        pid, time = number % THREADS + 1, 1 + number * 0.0200003
        user, kernel = stacks[rng.randrange(STACKS // THREADS) * THREADS + pid - 1]
        scene.cpu(pid, time - 0.7, user)
        scene.span(pid, time - 1, time - 0.6)
        scene.wait(pid, time - 0.6, time, user, "lock", kernel=kernel)
    return save(scene)


print(f"{'samples':>9} {'format':8} {'CPU s':>6} {'output MB':>10}")
for samples in (100000, 1000000):
    path = recording(samples)
    output = path.with_name("output")
    for name in FORMATS:
        before = os.times()
        subprocess.run([BUILD / "host/armstack", "report", "-i", path, "--format", name, "-o",
                        output], check=True, stderr=subprocess.DEVNULL)
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        print(f"{samples:9} {name:8} {seconds:6.2f} {output.stat().st_size / 1e6:10.1f}",
              flush=True)
