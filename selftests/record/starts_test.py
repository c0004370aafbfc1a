#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Recorded stacks reach the start of a musl thread, a coroutine and a goroutine, and no further."""

import tap
from recordings import assert_slept, once, run, stacks, succeeded, weight

INCOMPLETE = "[incomplete]"


@once
def recorded():
    return run("""
        events="-e cpu-clock,context-switches"
        record musl $events -- starts-musl
        record coroutine $events -- starts coroutine
        # Go preempts by a handler on another stack, and perf copies only that one.
        export GODEBUG=asyncpreemptoff=1
        record go $events -- chain-go
        """)


def through(name, event, function):
    """The user frames of each stack that has the function, up to it."""
    succeeded(recorded(), name)
    found = stacks(recorded(), name, event)
    return {tuple(stack[1:stack.index(function) + 1]) for stack, _ in found if function in stack}


def slept(name, function):
    return weight(stacks(recorded(), name), function, "[sleep]")


def test_a_musl_thread():
    for event in "cpu-clock", "context-switches":
        chains = through("musl", event, "work")
        assert chains == {("__clone", "start", "thread_body", "work")}, chains
    assert_slept(slept("musl", "work"), 100)


def test_a_coroutine():
    for event in "cpu-clock", "context-switches":
        chains = through("coroutine", event, "work")
        assert chains == {("coroutine_body", "work")}, chains
    assert_slept(slept("coroutine", "work"), 100)


def test_no_stack_mixes_a_coroutine_with_the_code_that_resumes_it():
    found = stacks(recorded(), "coroutine", "cpu-clock")
    assert weight(found, "coroutine_step") and weight(found, "resume_often")
    for stack, _ in found:
        if INCOMPLETE not in stack and "coroutine_step" in stack:
            assert stack[1:3] == ["coroutine_body", "coroutine_step"], stack
        if INCOMPLETE not in stack and "resume_often" in stack:
            assert stack[1] == "_start" and stack[stack.index("resume_often") - 1] == "main", stack


def test_goroutines():
    starts = [("runtime.goexit", "runtime.main", "main.main", "main.top"),
              ("runtime.goexit", "main.main.func1", "main.top")]
    for event, function, rest in (("cpu-clock", "main.middle", ["main.middle"]),
                                  ("cpu-clock", "main.leaf", ["main.middle", "main.leaf"]),
                                  ("context-switches", "main.nap", ["main.nap"])):
        chains = through("go", event, function)
        assert chains == {(*start, *rest) for start in starts}, chains
    assert_slept(slept("go", "main.nap"), 200, naps=2)


tap.main()
