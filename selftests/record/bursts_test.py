#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""A burst loses nothing, and real overload leaves a fair sample of every thread."""

import re

import tap
from recordings import PERF, lost, messages, once, report, run, stacks, succeeded, weight

# Without its priority the recorder is one thread among four, and cannot keep up.
AS_USER = """
    echo 1 >/proc/sys/kernel/perf_event_paranoid
    echo 8000 >/proc/sys/kernel/perf_event_mlock_kb
    as_user crowd armstack record -o /tmp/crowd.data -e page-faults -- bursts crowd
    cp /tmp/crowd.data .
    """
DEMOTED = """
    step crowd humble armstack record -o crowd.data -e page-faults -- bursts crowd
    """


@once
def boot():
    return run("record pingpong -e cs -- bursts pingpong" + (AS_USER if PERF else DEMOTED))


def test_burst_of_10000_waits_loses_none():
    succeeded(boot(), "pingpong")
    said = messages(boot(), "pingpong")
    print(f"# {said.splitlines()[-1]}")
    count, whole = re.search(r"(\d+) samples in .* ([\d.]+)% whole", said).groups()
    assert lost(boot(), "pingpong") == 0 and "fell behind" not in said, said
    assert int(count) >= 10000 and float(whole) >= 99, said
    waits = stacks(boot(), "pingpong")
    assert weight(waits, "main", "pingpong", "ping") and weight(waits, "main", "pingpong", "pong")


def test_overload_says_what_share_was_kept():
    succeeded(boot(), "crowd")
    said = messages(boot(), "crowd")
    kept = int(re.search(r"(\d+) samples in", said)[1])
    told = re.search(r"fell behind, and kept ([\d.]+)% of the samples", said)
    assert told and told[0] in report(boot(), "crowd"), said
    print(f"# {told[0]}")
    assert abs(float(told[1]) - 100 * kept / (kept + lost(boot(), "crowd"))) < 0.5, said


def test_overload_keeps_a_fair_sample_of_every_thread():
    faults = stacks(boot(), "crowd", "page-faults")
    made = dict(line.split() for line in boot().text("crowd.out").splitlines())
    assert len(made) == 4 and lost(boot(), "crowd")
    shares = {name: weight(faults, name, "fault") / int(count) for name, count in made.items()}
    print(f"# faults made: {made}; share of them in the report: {shares}")
    kept = float(re.search(r"kept ([\d.]+)%", messages(boot(), "crowd"))[1]) / 100
    assert all(0.75 * kept <= share <= 1 for share in shares.values()), (kept, shares)


tap.main()
