# SPDX-License-Identifier: GPL-2.0
"""Work for the programs that phones and boxes usually have, none of which needs their hardware."""

import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import firmware
import guest
import oracle
import stock

INPUTS = Path("/inputs")  # in the guest
PRELOADS = ("collators.so", "libraries.so")
ENVIRONMENT = {"ANDROID_ROOT": "/system", "ANDROID_DATA": "/data"}

SHELL_LOOP = ("f() { s=$(($1 * 3))x${1#1}; case $s in *7*) n=$((n + 1));; esac; }; "
              "i=0; while [ $i -lt 200 ]; do f $i; i=$((i + 1)); done; echo $n")
PERL_THREADS = ("use threads; $_->join for map { threads->create(sub { my %n; "
                "$n{$_ * $_ % 97}++ for 1..2000; join ',', sort keys %n }) } 1..2")


@dataclass
class Work:
    label: str
    command: list[str]  # a program's name, and arguments below the folder of inputs
    preload: str = ""  # one of PRELOADS, on Android
    statuses: tuple[int, ...] = (0,)  # with which it has run to its end
    varies: bool = False  # its output has times or random numbers


CATALOGUE = [
    Work("sqlite3", ["sqlite3", ":memory:", ".read portable.sql"], preload="collators.so"),
    Work("gzip", ["gzip", "-c", "words"]),
    Work("bzip2", ["bzip2", "-c", "-1", "source.c", "lexer.re", "mixed.py"]),
    Work("xz", ["xz", "-c", "-1", "words"]),
    Work("sh", ["sh", "-c", SHELL_LOOP]),
    Work("bash", ["bash", "-c", SHELL_LOOP]),
    Work("grep", ["grep", "-cE", "(th|sh)[aeiou]+n", "words"]),
    Work("gawk", ["gawk", "{ n[toupper($1)] += /[aeiou][aeiou]/ } END { print asorti(n) }",
                  "words"]),
    Work("busybox", ["busybox", "sort", "words"]),
    Work("toybox", ["toybox", "sort", "words"]),
    Work("ssh-keygen", ["ssh-keygen", "-t", "ecdsa", "-N", "", "-f", "key"], varies=True),
    Work("openssl", ["openssl", "enc", "-aes-256-cbc", "-md", "sha512", "-k", "key", "-in",
                     "words"], varies=True),
    Work("pigz (threads)", ["pigz", "-c", "-p3", "-b32", "words", "words"]),
    Work("perl (threads)", ["perl", "-e", PERL_THREADS]),
    Work("memory_replay (threads, C++)", ["memory_replay32", "allocations"], varies=True),
    # Its checks of elapsed time fail under the oracle.
    Work("Looper_test (threads, C++)", ["Looper_test"], statuses=(0, 1), varies=True),
    Work("BlobCache_test (C++)", ["BlobCache_test"], varies=True),
    Work("keymaster_test (C++)", ["keymaster_test", "--gtest_list_tests"]),
    Work("aapt (C++)", ["aapt", "add", "archive.zip", "words"]),
    Work("tbl (C++)", ["tbl", "table"]),
    Work("libc and libcrypto (a thread of ours)", ["gzip", "-c", "source.c"],
         preload="libraries.so"),
]


def find_work(top: Path, words: list[str]) -> list[tuple[Work, Path]]:
    """With words, only that whose label contains one."""
    catalogue = CATALOGUE if firmware.is_android(top) else [
        replace(work, preload="") for work in CATALOGUE if work.preload != "libraries.so"]
    found = [(work, program) for work in catalogue
             if (program := firmware.find_program(top, work.command[0]))
             and any(word in work.label for word in words or [""])]
    if not found:
        names = sorted({work.command[0] for work in catalogue})
        raise firmware.Unusable("ROOTFS has no program that "
                                + ("matches PROGRAMS and " if words else "")
                                + f"can be given work. These can: {', '.join(names)}")
    return found


def environment(work: Work, folder: Path) -> dict[str, str]:
    preload = {"LD_PRELOAD": str(folder / work.preload)} if work.preload else {}
    return ENVIRONMENT | preload


def write_inputs(folder: Path, scale: int = 1) -> None:
    stock.write_inputs(folder, scale)
    for name in PRELOADS:
        shutil.copy(oracle.BUILD / name, folder)
    (folder / "table").write_text(
        ".TS\nallbox;\nl n c.\n" + "".join(f"row\t{i / 8}\t{i}\n" for i in range(40)) + ".TE\n")
    (folder / "allocations").write_text("".join(
        f"{1 + i % 3}: malloc {16 * i:#x} {i * 37 % 900}\n{1 + i % 3}: free {16 * i:#x}\n"
        for i in range(1, 300)))


def shims_for(names: set[str], root: Path) -> set[str]:
    """LineageOS's linker adds libraries to some files, which it knows only at their real paths."""
    linker = root / "system/bin/linker"
    pairs = re.findall(rb"/(system/[\w./]+)\|([\w.]+\.so)",
                       linker.read_bytes() if linker.is_file() else b"")
    return {f"system/lib/{shim.decode()}" for name, shim in pairs if name.decode() in names}


def files_used(work: Work, program: Path, root: Path) -> set[str]:
    """A device has more files than fit in the guest, so a trial run shows which are needed."""
    folder = guest.scratch()
    write_inputs(folder)
    settings = environment(work, folder).items()
    trace = subprocess.run(["qemu-arm", "-strace", "-cpu", "cortex-a15", "-L", str(root),
                            *(word for item in settings for word in ("-E", "=".join(item))),
                            str(program), *work.command[1:]], cwd=folder, timeout=600,
                           stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                           stderr=subprocess.PIPE, text=True, errors="replace").stderr
    names = {str(program), *re.findall(r'"(/[^"]*)"', trace),
             *re.findall(r"interpreter: (.*)\]", firmware.readelf("-l", program))}
    names = {name.removeprefix(str(root)).lstrip("/") for name in names}
    return names | shims_for(names, root)


def overlay_for(work: Work, program: Path, root: Path, scale: int) -> Path:
    """A folder to lay over the guest's root, with the inputs and the device's files."""
    overlay = guest.scratch()
    inputs = overlay / INPUTS.name
    write_inputs(inputs, scale)
    for name in files_used(work, program, root):
        if (root / name).is_file():
            copy = inputs / Path(name).name if name.startswith("dev/") else overlay / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy)
    return overlay


def in_guest(work: Work, program: Path, root: Path) -> tuple[str, str]:
    """The settings of the environment and the command, as the guest's shell takes them."""
    settings = environment(work, INPUTS).items()
    return (" ".join(f"{name}={shlex.quote(value)}" for name, value in settings),
            shlex.join([f"/{program.relative_to(root)}", *work.command[1:]]))
