#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""SAMPLES samples in threads that live in malloc, dlopen and exceptions, without privileges."""

import functools
import os
from collections import Counter

import guest
import tap
from recordings import HERE, SAMPLE, folded, lost, of_kind, timer_period, weight

SAMPLES = int(os.environ.get("SAMPLES", 20000))


@functools.cache
def uses_timers():
    probe = guest.run("LD_PRELOAD=libarmstack.so ARMSTACK_OUTPUT=/out/probe /bin/true", icount=True)
    return timer_period(probe.out / "probe") > 0


def soak(samples, frequency, icount):
    result = guest.run(f"""cd {HERE} && su user -c './soak 0 >/out/plain &&
        ARMSTACK_OUTPUT=/out/soak.data ARMSTACK_FREQUENCY={frequency} \
            ./soak {samples} >/out/sampled'""", icount=icount, timeout=300 + SAMPLES // 200)
    assert len(result.text("plain").split()) == 6
    assert result.text("sampled") == result.text("plain")
    assert not result.stderr, result.stderr

    path = result.out / "soak.data"
    stops = Counter(body[-8] for body in of_kind(path, SAMPLE))
    taken = sum(stops.values())
    print(f"# {taken} samples, {stops[0] / taken:.2%} whole, {lost(path)} lost: {dict(stops)}")
    assert taken >= samples

    stacks = folded(path)
    total = sum(stacks.values())
    for job, place in (("in_malloc;allocating;", ";malloc;"), ("in_dlopen", ";dlopen;"),
                       ("in_exceptions", ";__cxa_throw;")):
        share = weight(stacks, job, place) / total
        print(f"# {share:.1%} in {place.strip(';')}")
        assert share > 0.01
    misplaced = [stack for stack in stacks if "allocating" in stack
                 and "in_malloc;allocating;" not in stack and "[incomplete]" not in stack]
    assert not misplaced, misplaced
    assert stops[0] > 0.85 * taken
    return stacks


def test_one_cpu_at_a_high_rate():
    if uses_timers():
        raise tap.Skip("on this kernel the clock is a timer, which samples once a tick")
    # Under lockdep a signal outlasts the shorter period, and the thread never moves.
    stacks = soak(SAMPLES, 20000 if guest.kernel_has("PROVE_LOCKING") else 100000, icount=True)
    # Only a late signal, or one beside a system call, may keep a sample of the handler's return.
    assert weight(stacks, "[incomplete];handle_signal") < sum(stacks.values()) / 10000


def test_two_cpus():
    # Fewer, as the emulator's real-time timers are slow on a busy host.
    soak(SAMPLES // 20, 1000, icount=False)


def test_musl_with_either_library():
    # A timer takes a second for a hundred samples.
    shared, static = (SAMPLES // 50,) * 2 if uses_timers() else (SAMPLES // 2, SAMPLES // 10)
    result = guest.run(f"""cd {HERE} && su user -c './portable-musl 0 >/out/plain &&
        ARMSTACK_OUTPUT=/out/shared.data ARMSTACK_FREQUENCY=20000 ./portable-musl {shared} &&
        ./portable-musl-static {static} /out/static.data'""", icount=True,
                       timeout=300 + SAMPLES // 200)
    assert result.stdout == 2 * result.text("plain") and not result.stderr, result.stderr
    for name in ("shared", "static"):
        stacks = folded(result.out / f"{name}.data")
        whole = 1 - weight(stacks, "[incomplete]") / sum(stacks.values())
        print(f"# {name}: {whole:.2%} whole")
        assert whole > 0.99
        # musl never unloads a library, so its dlopen is too quick for so few samples.
        assert uses_timers() or weight(stacks, ";in_dlopen;dlopen;")
        assert weight(stacks, ";in_malloc;allocating;") > 0.5 * sum(stacks.values())


tap.main()
