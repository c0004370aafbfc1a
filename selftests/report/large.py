# SPDX-License-Identifier: GPL-2.0
"""Recordings that are too large to be held in the report's memory. Each returns a path."""

import random
import struct

from recording import Recording, clock
from scenes import save

THREADS, STACKS, DEPTH, KERNEL_DEPTH = 50, 20000, 30, 6
SAMPLE_TIME = slice(32, 40)


def samples(count):
    """Half CPU samples, half waits with their spans; each thread draws on 400 stacks.

    Every wait lasts 0.6 ms, and a tenth of them are ended by the next thread.
    """
    rng, scene = random.Random(1), Recording()
    for number in range(2000):
        scene.kernel_symbol(0xc0000000 + 0x100 * number, f"kernel_{number}")
    for pid in range(1, THREADS + 1):
        scene.comm(pid, f"thread {pid}")
        scene.map(pid, 0x10000, 0x100000, "/nowhere/libbig.so")
    pairs = []
    for number in range(STACKS):
        user = [0x10000 + 64 * rng.randrange(2 if level < 18 else 5000) for level in range(DEPTH)]
        kernel = [0xc0000000 + 0x100 * rng.randrange(2000) for _ in range(KERNEL_DEPTH)]
        scene.cpu(number % THREADS + 1, 0, user)
        scene.wait(number % THREADS + 1, 0, 0.6, user, "lock", kernel=kernel)
        pairs.append([bytearray(scene.records.pop(at)) for at in (-2, -1)])

    path = save(scene.bytes(finished=False))
    with open(path, "ab") as file:
        for number in range(count // 2):
            pid, time = number % THREADS + 1, 1 + number * 0.0200003
            cpu, wait = pairs[rng.randrange(STACKS // THREADS) * THREADS + pid - 1]
            cpu[SAMPLE_TIME] = struct.pack("<Q", clock(time - 0.7))
            wait[SAMPLE_TIME] = struct.pack("<Q", clock(time))
            scene.records = [cpu]
            scene.span(pid, time - 1, time - 0.6)
            if pid % 10 == 0:
                scene.waker(pid, pid % THREADS + 1, time - 0.001, [0x10000])
            file.writelines([*scene.records, wait])
        scene.progress(time, finished=True)
        file.write(scene.records[-1])
    return path


def forks(count, exits=True):
    """A process with 300 mappings forks. Each child maps one more if it is to exit, and runs."""
    scene = Recording()
    scene.comm(1, "zygote")
    for number in range(300):
        scene.map(1, 0x100000 * (number + 1), 0x10000, f"/nowhere/lib{number}.so")
    stack = [0x100000 * (number + 1) + 4 for number in range(20)]
    for pid in range(2, count + 2):
        scene.fork(pid, 1, pid)
        if exits:
            scene.map(pid, 0x40000000 + 0x1000 * pid, 0x1000, "/nowhere/app.so", pid)
        scene.span(pid, pid, pid + 0.1)
        scene.cpu(pid, pid + 0.1, stack)
        scene.waker(pid, 1, pid + 0.4, stack[:3])
        scene.wait(pid, pid + 0.1, pid + 0.5, stack[:10], "ipc")
        if exits:
            scene.exit(pid, pid + 0.5)
    return save(scene)


def whole_system(count):
    """Nine in ten samples are waits, each with a waker, a span and times that never repeat.

    Returns it with the number of its intervals, their time until ready, and its CPU samples.
    """
    rng, scene, total = random.Random(1), Recording(), 0
    times = [1.0] * 200
    stacks = [[0x10000 + 64 * rng.randrange(3 if level < 10 else 500) for level in range(18)]
              for _ in range(4000)]
    for pid in range(1, len(times) + 1):
        scene.comm(pid, f"thread {pid}")
        scene.map(pid, 0x10000, 0x100000, "/nowhere/libbig.so")
    for number in range(count):
        index = rng.randrange(len(times))
        pid, start, place = index + 1, times[index], 20 * index + rng.randrange(20)
        if number % 10 == 0:
            scene.cpu(pid, start, rng.choice(stacks))
            continue
        blocked = start + rng.uniform(0.02, 2)
        end = times[index] = blocked + rng.uniform(1.1, 40)
        runnable = rng.randrange(10000, 1000000)
        scene.span(pid, start, blocked)
        scene.waker(pid, place % len(times) + 1, end - 1, stacks[-place])
        scene.wait(pid, blocked, end, stacks[place], "lock", runnable=runnable / 10**6)
        total += clock(end) - clock(start) - runnable
    return save(scene), [2 * (count - count // 10), total, count // 10]
