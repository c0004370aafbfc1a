#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The module's walk in the guest: stacks that a copy would cut, and rules that are wrong."""

import re

import guest
import recordings
import tap

SHAPES = "deep", "large", "thread", "untouched", "alternate"
EVENTS = "cpu-clock", "context-switches"
LODGERS = [f"/kselftest/record/lodger-{size}.so" for size in (8, 24, 8)]


@recordings.once
def boot():
    if not (guest.ROOT / "armstack.ko").exists():
        raise tap.Skip((guest.ROOT / "armstack.ko.missing").read_text().strip())
    root = recordings.root_with("shapes", "wrong_rules", "lodger-8.so", "lodger-24.so",
                                "stale-start", "loader.so")
    return recordings.run(f"""
        export ARMSTACK_SOURCE=module
        for shape in {" ".join(SHAPES)}; do
            record $shape -- shapes $shape
        done
        record small-copies -s 512 -- shapes deep
        record lodgers -- shapes lodgers {" ".join(LODGERS)}
        record stale -e cpu-clock -- stale-start
        step wrong wrong_rules 5000
        """, module=True, overlay=root)


def innermost_stacks(name, event):
    recordings.succeeded(boot(), name)
    found = [(stack, weight) for stack, weight in recordings.stacks(boot(), name, event)
             if "innermost" in stack]
    assert found and not recordings.lost(boot(), name), recordings.messages(boot(), name)
    return found


def callers(stack, outermost):
    assert "[incomplete]" not in stack, stack[:8]
    return stack[stack.index(outermost) + 1:stack.index("innermost")]


def check(name, outermost, expected):
    """Every sample, the first included."""
    for event in EVENTS:
        for stack, _ in innermost_stacks(name, event):
            assert callers(stack, outermost) == expected, stack[:12]


def test_2030_frames():
    check("deep", "main", ["small_frames"] * 2030)


def test_frames_of_100_kb():
    check("large", "main", ["large_frames"] * 2)
    check("thread", "in_thread", ["large_frames"] * 2)


def test_untouched_pages():
    check("untouched", "main", ["large_frames"] * 4)


def test_a_handler_on_its_own_stack_leads_back_to_main():
    for event in EVENTS:
        for stack, _ in innermost_stacks("alternate", event):
            found = callers(stack, "main")
            assert found[:2] == ["large_frames", "take_signal"] and "handler" in found, stack


def test_the_module_walks_what_no_copy_holds():
    stacks = innermost_stacks("small-copies", "context-switches")
    whole = [(stack, weight) for stack, weight in stacks if "[incomplete]" not in stack]
    assert whole and all(callers(stack, "main") == ["small_frames"] * 2030 for stack, _ in whole)


def test_a_new_file_at_an_old_address_gets_its_own_rules():
    for event in EVENTS:
        found = {tuple(callers(stack, "main")) for stack, _ in innermost_stacks("lodgers", event)}
        assert found == {("visit_lodgers", "lodger_8"), ("visit_lodgers", "lodger_24")}, found


def test_a_stale_lr_is_no_caller():
    recordings.succeeded(boot(), "stale")
    stacks = [stack for stack, _ in recordings.stacks(boot(), "stale", "cpu-clock")
              if "work" in stack]
    assert {tuple(stack[1:stack.index("work")]) for stack in stacks} == \
        {("thread",), ("_start", "initialise")}, stacks


def test_wrong_rules_and_stacks_do_no_harm():
    recordings.succeeded(boot(), "wrong")
    text = boot().text("wrong.out")
    print("#", text.strip())
    _, walked, refused = map(int, re.findall(r"\d+", text))
    assert walked > 100 and refused > 100


tap.main()
