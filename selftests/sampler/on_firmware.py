#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The library in the programs of ROOTFS, without root: whole stacks, the same output, and the soak.

Words on the command line choose the programs whose names contain one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import device_programs
import firmware
import guest
from recordings import HERE, SAMPLE, of_kind

LIBRARY = guest.BUILD / "arm/libarmstack.so"
SAMPLES = int(os.environ["SAMPLES"])
RUNS = 3

# Each command runs alone, and then sampled.
SCRIPT = """
cd /inputs
[ ! -e __properties__ ] || cp -p __properties__ /dev
chmod -R a+rwX /inputs
cat >run <<'END'
rm -f key key.pub archive.zip
{settings} {command} >/out/plain 2>/out/plain.err; printf "\\n$?" >>/out/plain
for run in $(seq {runs}); do
    rm -f key key.pub archive.zip
    ARMSTACK_FREQUENCY=10000 ARMSTACK_OUTPUT=/out/data.$run {sampled} \\
        >/out/sampled 2>/out/sampled.err; printf "\\n$?" >>/out/sampled
done
END
su user -c 'sh run'
"""


def show(label, overlay, settings, command, sampled, runs=1, varies=False):
    """Prints a row. Returns whether it is good."""
    shutil.copy(LIBRARY, overlay / "inputs/libarmstack.so")
    done = guest.run(SCRIPT.format(settings=settings, command=command, sampled=sampled, runs=runs),
                     icount=True, overlay=overlay, timeout=600 + SAMPLES // 100)
    if "OUT" in os.environ:
        shutil.copytree(done.out, Path(os.environ["OUT"], label), dirs_exist_ok=True)
    stops = [body[-8] for path in done.out.glob("data.*") for body in of_kind(path, SAMPLE)]
    whole = 100 * stops.count(0) / max(len(stops), 1)
    outputs = [done.text(name).splitlines()[-1 if varies else 0:] for name in ("plain", "sampled")]
    added = [line for line in done.text("sampled.err").splitlines()
             if line not in done.text("plain.err") and not varies]
    same = outputs[0] == outputs[1]
    print(f"| {label} | {whole:.2f}% of {len(stops):,} | {'same' if same else 'DIFFERS'}, status "
          f"{outputs[1][-1]} | {' '.join(added)[:200]} |", flush=True)
    return same and whole >= 99 and (varies or outputs[1][-1] == "0")


def link(top, output, *options):
    """As the device's own toolchain would."""
    android = firmware.is_android(top)
    model = device_programs.find_work(top, [])[0][1]
    loader = firmware.readelf("-l", model).partition("interpreter: ")[2].partition("]")[0]
    is_pie = android and "DYN" in firmware.readelf("-h", model)
    names = ["libc.so", "libdl.so"] if android else ["libpthread.so.0", "libdl.so.0", "libc.so.0"]
    subprocess.run(["arm-linux-gnueabi-gcc", "-O2", "-fno-builtin", "-fno-optimize-sibling-calls",
                    "-nostdlib", "-Iuserland/sampler", *["-DBIONIC"] * android,
                    *(["-fPIE", "-pie"] if is_pie else ["-no-pie"]), "-o", output,
                    "selftests/sampler/start.S", "selftests/sampler/portable.c", *options,
                    *(top / "lib" / name for name in names), "-lgcc",
                    f"-Wl,--dynamic-linker={loader},--hash-style=sysv,--allow-shlib-undefined"],
                   check=True)


def soak(top, root):
    overlay = guest.scratch()
    inputs = overlay / "inputs"
    inputs.mkdir()
    for pattern in ("bin/linker", "lib/lib[cm].so*", "lib/libdl[.-]*", "lib/libpthread*.so*",
                    "lib/ld-*", "lib/libuClibc*", "lib/libnetd_client.so", "lib/libc++.so",
                    "lib/libstdc++.so", "lib/liblog.so"):
        for path in top.glob(pattern):
            (overlay / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, overlay / path.relative_to(root))
    if firmware.is_android(top):
        shutil.copy(root / "dev/__properties__", inputs)
    shutil.copytree(guest.TESTS_ROOT / HERE[1:], overlay / HERE[1:],
                    ignore=lambda _, names: [name for name in names if "plugin" not in name])
    shutil.copy(LIBRARY, inputs / "libarmstack.so.0")
    link(top, inputs / "shared", LIBRARY)
    link(top, inputs / "static", LIBRARY.with_suffix(".a"))
    path = "LD_LIBRARY_PATH=/inputs"
    return [show("the soak, linked", overlay, path, "./shared 0", f"{path} ./shared {SAMPLES}"),
            show("the soak, with the archive", overlay, "", "./static 0",
                 f"./static {SAMPLES // 10} /out/data.1")]


def main():
    root = guest.scratch()
    top = firmware.stage(Path(os.environ["ROOTFS"]), root)
    print("| program | whole stacks | output | more on standard error |\n|---|--:|---|---|")
    results = soak(top, root) if "soak" in (sys.argv[1:] or ["soak"]) else []
    words = [word for word in sys.argv[1:] if word != "soak"]
    for work, program in device_programs.find_work(top, words) if words or not sys.argv[1:] else []:
        settings, command = device_programs.in_guest(work, program, root)
        preloads = ":".join(f"/inputs/{name}" for name in ("libarmstack.so", work.preload) if name)
        overlay = device_programs.overlay_for(work, program, root, 4)
        results.append(show(work.label, overlay, settings, command,
                            f"{settings} LD_PRELOAD={preloads} {command}", RUNS, work.varies))
    return not all(results)


try:
    sys.exit(main())
except (firmware.Unusable, OSError) as error:
    sys.exit(f"make library-stacks: {error}")
