#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Recording with neither the module nor the patches.

A kernel that can dump stacks plays each of the older ones, through old_kernel.c. Any other plays
itself.
"""

import json
import shutil
import sys
from pathlib import Path

import guest
import tap

sys.path.append(str(Path(__file__).parents[1] / "record"))
from recordings import (MS, assert_near, messages, once, report, root_with, run,  # noqa: E402
                        stacks, status, succeeded, weight)

IS_NEW = guest.kernel_has("HAVE_PERF_USER_STACK_DUMP")
NO_DUMPS = ["3.10", "3.0", "no-pmu"] if IS_NEW else ["itself"]
KERNELS = NO_DUMPS + IS_NEW * ["3.14"]
WITH_CALLERS = ["3.10", "3.0"] if IS_NEW else NO_DUMPS * guest.kernel_has("HW_PERF_EVENTS")
FRAMED, UNFRAMED = ["apcs", "apcs-O0"], ["gcc-fp", "thumb"]
RUNS = [(kernel, "apcs") for kernel in NO_DUMPS] + [
    (NO_DUMPS[0], build) for build in FRAMED[1:] + UNFRAMED]

# Each function of callers.c that runs for long, and all that may be found below it.
CALLERS = {
    "inner": {"outer", "variable_frame", "bare_caller", "handler"}, "brief": {"calls_briefly"},
    "calls_briefly": {"outer"}, "variable_frame": {"outer"}, "in_kernel": {"outer"},
    "outer": {"main"}, "bare_leaf": set(), "bare_caller": set(), "handler": set(), "syscall": set(),
}


@once
def boot():
    root = root_with("scenes")
    shutil.copytree(guest.TESTS_ROOT / "kselftest/fallback", root / "kselftest/fallback")
    script = f"""
        PATH=$PATH:/kselftest/fallback
        old() {{ export OLD_KERNEL=$1; shift; {"armstack-old" if IS_NEW else "armstack"} "$@"; }}
        """
    for kernel, build in RUNS + IS_NEW * [("3.14", "thumb")]:
        name = f"{kernel}-{build}"
        script += f"step {name} old {kernel} record -o {name}.data callers-{build}\n"
    for kernel in KERNELS:
        script += f"""
            step {kernel}-check old {kernel} check
            step {kernel}-json old {kernel} check --json
            step {kernel}-waits old {kernel} record -o waits.data -e context-switches true
            step {kernel}-burn old {kernel} record -o {kernel}-burn.data scenes burn 200
            """
    return run(script + f"""
        scenes burn 2000 &
        step running old {NO_DUMPS[0]} record -o running.data -p $! -d 0.3
        kill $!
        step faults old {NO_DUMPS[0]} record -o faults.data -e page-faults scenes faults 50
        step unsafe old 3.0 record -o unsafe.data -e page-faults true
        step unsafe-all old 3.0 record -o unsafe.data -a true
        """, overlay=root, module=False)


def profile(name):
    succeeded(boot(), name)
    return stacks(boot(), name, "cpu-clock")


def user_frames(stack):
    return [frame for frame in stack[1:] if frame != "[incomplete]" and not frame.endswith("_[k]")]


def test_the_running_function_is_known_in_any_code():
    """bare_leaf runs 80 million instructions, however the rest is built."""
    for kernel, build in RUNS:
        found = profile(f"{kernel}-{build}")
        own = {name: sum(time for stack, time in found if stack[-1] == name) for name in CALLERS}
        assert_near(own["bare_leaf"], 80 * MS)
        assert own["inner"] > 3 * own["bare_leaf"] and own["brief"] > 0, (kernel, build, own)


def test_all_cpu_time_is_counted():
    for kernel in KERNELS:
        assert_near(weight(profile(f"{kernel}-burn"), "scenes"), 200 * MS)


def test_apcs_frames_give_callers():
    for kernel, build in RUNS:
        if kernel not in WITH_CALLERS or build not in FRAMED:
            continue
        found = profile(f"{kernel}-{build}")
        quarter = weight(found, "inner") / 4
        assert_near(weight(found, "main", "outer", "inner"), 2 * quarter)
        assert_near(weight(found, "main", "outer", "variable_frame", "inner"), quarter)
        assert_near(weight(found, "bare_caller", "inner"), quarter)
        assert_near(weight(found, "handler", "inner"), quarter)
        assert weight(found, "main", "outer", "calls_briefly", "brief") > 0


def test_no_caller_is_wrong_or_skipped():
    for kernel, build in RUNS:
        found = profile(f"{kernel}-{build}")
        assert weight(found, "inner") > 0
        for stack, _ in found:
            frames = user_frames(stack)
            for caller, callee in zip(frames, frames[1:]):
                assert caller in CALLERS.get(callee, {caller}), (kernel, build, stack)
            if build in UNFRAMED:
                assert len(frames) <= 1, (kernel, build, stack)


def test_system_call_has_user_frames_only_if_the_kernel_gives_their_pc():
    for kernel in NO_DUMPS:
        in_call = [(stack, time) for stack, time in profile(f"{kernel}-apcs")
                   if stack[-1].endswith("_[k]") and "[incomplete]" in stack]
        assert weight(in_call) > 10 * MS, kernel
        for stack, _ in in_call:
            assert kernel not in ("3.0", "no-pmu") or not user_frames(stack), stack
        assert kernel != "3.10" or weight(in_call, "syscall") > 0


def test_such_stacks_count_as_cut_and_the_cure_is_told():
    for kernel in NO_DUMPS:
        name = f"{kernel}-apcs"
        assert all("[incomplete]" in stack for stack, _ in profile(name) if user_frames(stack))
        assert "no-stack-dump" in report(boot(), name)
        assert "source: perf" in messages(boot(), name)
        for text in (messages(boot(), name), report(boot(), name)):
            text = " ".join(text.split())
            assert "cannot dump user stacks" in text and "waits are not recorded" in text, text
            assert ("insmod armstack.ko, or else apply" in text) == guest.kernel_has("MODULES")


@tap.only_if(IS_NEW)
def test_dumps_without_switch_records_give_whole_stacks_and_no_waits():
    found, said = profile("3.14-thumb"), messages(boot(), "3.14-thumb")
    assert_near(weight(found, "__libc_start_main", "main", "outer", "bare_leaf"), 80 * MS)
    assert weight(found, "inner", "[incomplete]") == 0
    assert "waits are not recorded" in said and "cannot dump" not in said


def test_running_process():
    assert_near(weight(profile("running"), "scenes"), 300 * MS)
    assert weight(profile("running"), "burn") > 250 * MS


def test_faults_name_their_function():
    succeeded(boot(), "faults")
    assert weight(stacks(boot(), "faults", "page-faults"), "touch_pages") == 50


@tap.only_if(IS_NEW)
def test_what_hotplug_would_make_unsafe_is_refused():
    for name in ("unsafe", "unsafe-all"):
        said = messages(boot(), name)
        assert status(boot(), name) == 1 and "could crash this kernel" in said, said
        assert said.index("insmod") < said.index("13-cpu-hotplug")


def test_waits_that_are_asked_for_are_refused():
    for kernel in KERNELS:
        said = messages(boot(), f"{kernel}-waits")
        assert status(boot(), f"{kernel}-waits") == 1 and "apply kernel patch" in said, said


def test_check_advises_insmod_before_patches():
    for kernel in KERNELS:
        text = boot().text(f"{kernel}-check.out")
        answer = json.loads(boot().text(f"{kernel}-json.out"))
        assert status(boot(), f"{kernel}-check") == 1 and not answer["ready"]
        assert "MISSING  switch-records" in text and "which functions use the CPU" in text
        assert answer["source"] == "perf" and answer["advice"] in text
        assert ("insmod" in answer["advice"]) == guest.kernel_has("MODULES")
        assert not any(source["ready"] for source in answer["sources"])


tap.main()
