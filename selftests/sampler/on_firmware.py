#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The library in the programs of ROOTFS, without root: whole stacks, the same output, and the soak.

Words on the command line choose the programs whose names contain one. With OUT set to a folder, the
recordings are kept there.
"""

import os
import re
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
set -e
cd /device/inputs
[ ! -e __properties__ ] || cp -p __properties__ /dev
chmod a+rx ..
chmod -R a+rwX .
for folder in dev out proc sys tmp; do mkdir -p ../$folder; mount -o bind /$folder ../$folder; done
set +e
{settings} /enter {command} >/out/plain 2>/out/plain.err; printf "\\n$?" >>/out/plain
for run in $(seq {runs}); do
    rm -f key key.pub archive.zip
    ARMSTACK_FREQUENCY=10000 ARMSTACK_OUTPUT=/out/data.$run {settings} {more} /enter {sampled} \\
        >/out/sampled 2>/out/sampled.err; printf "\\n$?" >>/out/sampled
done
"""


def show(label, files, command, sampled, settings="", more="", runs=1, varies=False):
    """Prints a row. Returns whether it is good. The sampled command has more settings."""
    overlay = guest.scratch()
    shutil.copytree(files, overlay / "device")
    shutil.copy(LIBRARY, overlay / "device/inputs")
    shutil.copy(guest.TESTS_ROOT / HERE[1:] / "enter", overlay)
    script = SCRIPT.format(settings=settings, more=more, command=command, sampled=sampled,
                           runs=runs)
    done = guest.run(script, icount=True, overlay=overlay, timeout=600 + SAMPLES // 100)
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
    return same and not added and whole >= 99 and (varies or outputs[1][-1] == "0")


def c_libraries(top):
    patterns = (["libc.so", "libdl.so"] if firmware.is_android(top) else
                ["libpthread.so.0", "libdl.so.[02]", "libc.so.[06]"])
    found = [path for pattern in patterns for folder in ("lib", "lib/arm-*")
             for path in top.glob(f"{folder}/{pattern}") if path.is_file()]
    if not found:
        raise firmware.Unusable(f"the soak needs bionic, glibc or uClibc in {top / 'lib'}: "
                                "name other programs in PROGRAMS")
    return found


def link(top, source, output, *options):
    """As the device's own toolchain would."""
    android = firmware.is_android(top)
    model = device_programs.find_work(top, [])[0][1]
    headers = firmware.readelf("-hl", model)
    loader = headers.partition("interpreter: ")[2].partition("]")[0]
    start = "__uClibc_main" if "uClibc" in loader else "__libc_start_main"
    subprocess.run([f"arm-linux-gnueabi{'hf' * ('armhf' in loader)}-gcc", "-O2", "-fno-builtin",
                    "-fno-optimize-sibling-calls", "-nostdlib", "-Iuserland/sampler",
                    "-DBIONIC" if android else f"-DSTART_MAIN={start}",
                    *(["-fPIE", "-pie"] if android and "DYN (" in headers else ["-no-pie"]),
                    "-o", output, "selftests/sampler/start.S", f"selftests/sampler/{source}",
                    *options, *c_libraries(top), "-lgcc",
                    f"-Wl,--dynamic-linker={loader},--hash-style=sysv,--allow-shlib-undefined"],
                   check=True)


def allows_dlclose(top):
    properties = top / "build.prop"
    return not (properties.exists() and re.search(rb"ro.build.version.sdk=1[0-6]\b",
                                                  properties.read_bytes()))


def soak(top, root):
    overlay = guest.scratch()
    inputs = overlay / "inputs"
    inputs.mkdir()
    others = ("bin/linker", "lib/libm.so*", "lib/ld-*", "lib/libuClibc*", "lib/libnetd_client.so",
              "lib/libc++.so", "lib/libstdc++.so", "lib/liblog.so")
    for path in c_libraries(top) + [path for pattern in others for path in top.glob(pattern)]:
        (overlay / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, overlay / path.relative_to(root))
    if firmware.is_android(top):
        shutil.copy(root / "dev/__properties__", inputs)
    shutil.copytree(guest.TESTS_ROOT / HERE[1:], overlay / HERE[1:],
                    ignore=lambda _, names: [name for name in names if "plugin" not in name])
    shutil.copy(LIBRARY, inputs / "libarmstack.so.0")
    link(top, "portable.c", inputs / "shared", LIBRARY)
    link(top, "portable.c", inputs / "static", LIBRARY.with_suffix(".a"))
    link(top, "late.c", inputs / "late")
    return [show("the soak, linked", overlay, "./shared 0", f"./shared {SAMPLES}",
                 "LD_LIBRARY_PATH=/inputs"),
            show("the soak, with the archive", overlay, "./static 0",
                 f"./static {SAMPLES} /out/data.1"),
            show("a thread that ran before dlopen", overlay, "./late",
                 f"./late /out/data.1{' close' * allows_dlclose(top)}", more="ARMSTACK_OUTPUT=")]


def main():
    root = guest.scratch()
    top = firmware.stage(Path(os.environ["ROOTFS"]), root)
    print("| program | whole stacks | output | more on standard error |\n|---|--:|---|---|")
    results = soak(top, root) if "soak" in (sys.argv[1:] or ["soak"]) else []
    words = [word for word in sys.argv[1:] if word != "soak"]
    for work, program in device_programs.find_work(top, words) if words or not sys.argv[1:] else []:
        if "interpreter: " not in firmware.readelf("-l", program):
            print(f"| {work.label} | it is linked statically, so nothing can be preloaded | | |")
            continue
        settings, command = device_programs.in_guest(work, program, root)
        preloads = ":".join(f"/inputs/{name}" for name in ("libarmstack.so", work.preload) if name)
        overlay = device_programs.overlay_for(work, program, root, 4)
        results.append(show(work.label, overlay, command, command, settings,
                            f"LD_PRELOAD={preloads}", RUNS, work.varies))
    return not all(results)


try:
    sys.exit(main())
except (firmware.Unusable, OSError) as error:
    sys.exit(f"make library-stacks: {error}")
