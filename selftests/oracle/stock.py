# SPDX-License-Identifier: GPL-2.0
"""Stock Debian armhf programs, and work for them that grows with a scale."""

import os
import random
import shutil
from pathlib import Path

ROOT = Path(os.environ["CACHE"]) / "armhf/stock"
HERE = Path(__file__).parent

# The unwinder was not developed against these.
HELD_OUT = ("tclsh", "re2c")

# Hand-written assembly with conventions of its own.
ASSEMBLY = {
    "openssl-aes-ctr": ["usr/bin/openssl", "enc", "-aes-128-ctr", "-K", "1" * 32, "-iv", "2" * 32,
                        "-in", "words"],
    "openssl-sha3": ["usr/bin/openssl", "dgst", "-sha3-256", "words"],
}


def commands(scale: int) -> dict[str, list[str]]:
    """Paths are below ROOT, and arguments below the folder that write_inputs() filled."""
    return {
        "sqlite3": ["usr/bin/sqlite3", ":memory:", f".param set $scale {scale}",
                    ".read queries.sql"],
        "xz": ["usr/bin/xz", "-c", "-1", "words"],
        "lua5.4": ["usr/bin/lua5.4", "mixed.lua", str(scale)],
        "python3": ["usr/bin/python3.11", "-B", "-S", "mixed.py", str(scale)],
        "perl": ["usr/bin/perl", "mixed.pl", str(scale)],
        "gawk": ["usr/bin/gawk", "{ for (i = 1; i < 4; i++) n[toupper($i)] += /[aeiou]{2}/ }"
                 " END { print asorti(n) }", "words"],
        "bash": ["bin/bash", "-c", "f() { local s=${1//1/x}; a[$1]=$(($1 * 3))$s; };"
                 f" for ((i = 0; i < {150 * scale}; i++)); do f $i; done; echo ${{#a[@]}}"],
        "jq": ["usr/bin/jq", "-n", f"[range({200 * scale}) | {{k: (. % 7 | tostring), v: sqrt}}]"
               " | group_by(.k) | map(map(.v) | add) | tojson | length"],
        "openssl": ["usr/bin/openssl", "enc", "-aes-256-cbc", "-pbkdf2", "-iter", str(500 * scale),
                    "-k", "key", "-a", "-in", "words"],
        "cppcheck (C++)": ["usr/bin/cppcheck", "-q", "--enable=style",
                           "--output-file=/dev/null", "source.c"],
        "pigz (threads)": ["usr/bin/pigz", "-c", "-p3", "-b32", "words", "words"],
        "zstd (threads)": ["usr/bin/zstd", "-c", "-T2", "-9", "words", "words"],
        "tclsh": ["usr/bin/tclsh8.6", "mixed.tcl", str(scale)],
        "re2c": ["usr/bin/re2c", "lexer.re"],
    }


def write_inputs(folder: Path, scale: int) -> None:
    shutil.copytree(HERE / "workloads", folder, dirs_exist_ok=True)
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(999)]
    (folder / "words").write_text("".join(" ".join(chance.choices(words, k=10)) + "\n"
                                          for _ in range(700 * scale)))
    (folder / "source.c").write_text("".join(
        f"int f{i}(int *p, int n) {{ int s = {i}; while (n--) s += p[n] * 2; return s; }}\n"
        for i in range(3 * scale)))
