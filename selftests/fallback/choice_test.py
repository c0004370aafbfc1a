#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Which source record takes and check shows, on a kernel that can have both."""

import functools
import json
import re

import guest
import tap

# name: command, exit status, what its messages must match
UNLOADED = {
    "auto": ("record true", 0, r"\A(?!.*module).*source: perf"),
    "module": ("record --source module true", 1, "module: cannot record cpu-clock: insmod"),
    "neither": ("record -e cow true", 1, "module: .*insmod.*perf: .*insmod"),
    "unknown": ("record --source kernel true", 2, "--source takes auto, module or perf"),
    "variable": ("ARMSTACK_SOURCE=kernel record true", 2, "ARMSTACK_SOURCE takes"),
}
LOADED = {
    "best": ("record true", 0, r"\A(?!.*perf,).*source: module"),
    "named": ("record --source perf true", 0, r"\A(?!.*not module).*source: perf"),
    "default": ("ARMSTACK_SOURCE=perf record true", 0, "source: perf"),
    "overridden": ("ARMSTACK_SOURCE=perf record --source auto true", 0, "source: module"),
    "passed": ("record -e cycles true", 0, "is perf, not module: .*cycles.*source: perf"),
    "refused": ("record --source module -e cycles true", 1, "only perf has that event"),
    "user": ("su user -c 'armstack record -o /tmp/user.data true'", 0,
             "is perf, not module: .*run as root.*source: perf"),
}


def steps(cases):
    return "\n".join(f"({command}) 2>{name}.err; echo $? >{name}.status"
                     for name, (command, _, _) in cases.items())


@functools.cache
def boot():
    guest.need_module()
    if not guest.kernel_has("PERF_EVENTS"):
        raise tap.Skip("there is a choice only with CONFIG_PERF_EVENTS")
    root = guest.scratch()
    (root / "armstack-old").write_bytes(
        (guest.TESTS_ROOT / "kselftest/fallback/armstack-old").read_bytes())
    (root / "armstack-old").chmod(0o755)
    return guest.run(f"""
        cd /out
        record() {{ env ARMSTACK_SOURCE=$ARMSTACK_SOURCE armstack record -o /dev/null "$@"; }}
        {steps(UNLOADED)}
        insmod /armstack.ko || exit
        {steps(LOADED)}
        export OLD_KERNEL=3.10
        /armstack-old check >check.out && /armstack-old check --json >check.json
        """, icount=True, overlay=root)


def check(cases):
    for name, (_, status, pattern) in cases.items():
        said = boot().text(f"{name}.err")
        assert int(boot().text(f"{name}.status")) == status, (name, said)
        assert re.search(pattern, said, re.S), (name, said)


def test_choice_without_the_module():
    check(UNLOADED)


def test_choice_with_the_module():
    check(LOADED)


def test_check_is_ready_if_one_source_is():
    text, answer = boot().text("check.out"), json.loads(boot().text("check.json"))
    assert re.search("Source module: ready\n.*Source perf: not ready\n.*\nReady: ", text, re.S)
    assert answer["ready"] and answer["source"] == "module" and answer["advice"] is None
    assert [(source["name"], source["ready"]) for source in answer["sources"]] == [
        ("module", True), ("perf", False)]
    features = {feature["name"]: feature["ok"] for feature in answer["features"]}
    assert features["cow"] and features["wakers"] and not features["user-stack"]


tap.main()
