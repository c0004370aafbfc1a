#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Runs Chain.smali on the runtime in ROOTFS, and counts the stacks that have its exact chain.

Words on the command line choose the modes whose names contain one.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import firmware
import guest

FILES = guest.BUILD / "java"
ROUNDS = 400
DALVIK = "BOOTCLASSPATH=/system/framework/core.jar /system/bin/dalvikvm -Xverify:none -Xdexopt:none"
ART = "/system/bin/dalvikvm32 -Xnorelocate -Ximage:/system/framework/boot.art"
MODES = {"libdvm.so": {"Dalvik, interpreted": f"{DALVIK} -Xint:fast",
                       "Dalvik, with the JIT": f"{DALVIK} -Xint:jit"},
         "libart.so": {"ART, compiled": ART, "ART, interpreted": f"{ART} -Xint"}}
CHAIN = re.compile(r"Chain\.run;Chain\.outer;(java\.lang\.reflect\.Method\.invoke\w*;)+Chain\.inner"
                   r"(;Chain\.spin(;Chain\.mix|;java\.lang\.(String|System)\.\w+)*"
                   r"|;Chain\.nap(;java\.lang\.(VM)?Thread\.\w+|;java\.lang\.(System|Object)\.\w+)*"
                   r"|;Chain\.await(;java\.lang\.Object\.wait)*|;Chain\.contend|)")
MEASURED = (("perf.data", "cpu-clock"), ("perf.data", "context-switches"),
            ("own.data", "cpu-clock"))
SHARED = ";[code of several Java methods]"

# The first run prepares the files, as installing an app does.
RECORD = """
[ ! -e /inputs/__properties__ ] || cp -p /inputs/__properties__ /dev
export ANDROID_DATA=/data ANDROID_ROOT=/system
chain="env LD_PRELOAD=/inputs/stand_ins.so {command} -cp /inputs/chain.jar Chain"
own="env LD_PRELOAD=/usr/lib/libarmstack.so:/inputs/stand_ins.so ARMSTACK_OUTPUT=/out/own.data"
$chain 1 && armstack record -F 2000 -o /out/perf.data -- $chain {rounds} &&
    ARMSTACK_FREQUENCY=2000 $own {command} -cp /inputs/chain.jar Chain {rounds} &&
    mkdir /out/data && cp -R /data/dalvik-cache /out/data
"""


def prepare(root: Path) -> Path:
    top = firmware.stage(Path(os.environ["ROOTFS"]), root)
    for folder in ("inputs", "data/dalvik-cache/arm", "system/usr/icu"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    shutil.move(root / "dev/__properties__", root / "inputs")
    for name in ("chain.jar", "stand_ins.so"):
        shutil.copy(FILES / name, root / "inputs")
    for version in (51, 53):
        (top / f"usr/icu/icudt{version}l.dat").write_bytes(bytes(4096))
    return top


def count(data: Path, root: Path, event: str) -> tuple[Counter[str], Counter[str]]:
    """The right stacks and the others, by their Java frames. Stacks outside the chain are left."""
    folded = subprocess.run([guest.BUILD / "host/armstack", "report", "-i", data, "--symfs", root,
                             "--symfs", data.parent, "--format", "folded", "-e", event,
                             "--tid", "chain"], check=True, capture_output=True, text=True)
    right: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for line in folded.stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        frames = stack.split(";")
        java = ";".join(frame[:-4] for frame in frames if frame.endswith("_[j]"))
        is_right = "[incomplete]" not in frames and CHAIN.fullmatch(java.replace(SHARED, ""))
        (right if is_right else wrong)[java if is_right else stack] += int(weight)
    return right, wrong


def main() -> int:
    root = guest.scratch()
    top = prepare(root)
    runtime = next((name for name in MODES if (top / "lib" / name).exists()), None)
    if not runtime:
        raise firmware.Unusable(f"{top / 'lib'} has neither of {' and '.join(MODES)}")
    shares, notes = [], []
    print("| runtime | CPU time | waits | CPU time, by the library |\n|---|--:|--:|--:|")
    for mode, command in MODES[runtime].items():
        if not any(word in mode for word in sys.argv[1:] or [""]):
            continue
        script = RECORD.format(command=command, rounds=ROUNDS)
        result = guest.run(guest.with_module(script, "module"), icount=True, overlay=root)
        for name, event in MEASURED:
            right, wrong = count(result.out / name, root, event)
            shares.append(100 * right.total() / (right.total() + wrong.total()))
            notes += [f"{mode}, {name}, {event}: {weight} {stack[-600:]}"
                      for stack, weight in wrong.most_common(4)]
        print(f"| {mode} |", *(f"{share:.2f}% |" for share in shares[-len(MEASURED):]), flush=True)
        if "OUT" in os.environ:
            shutil.copytree(result.out, Path(os.environ["OUT"], mode), dirs_exist_ok=True)
    print("", *notes, sep="\n")
    return min(shares, default=0) < 99


try:
    sys.exit(main())
except (firmware.Unusable, OSError) as error:
    sys.exit(f"make java-stacks: {error}")
