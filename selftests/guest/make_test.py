#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""make run, make demo, make install and make dist, as a user types them."""

import os
import re
import subprocess
import tarfile
from pathlib import Path

import guest
import tap

ABI = "armel" if guest.BOARD == "armv5" else "armhf"


def make(*arguments):
    return subprocess.run(["make", *arguments], capture_output=True, text=True)


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_command_arrives_as_typed_and_its_streams_stay_apart():
    done = make("run", """CMD=x='a "b" #c'; echo "$x" $(echo 1,2) $$((2 * 3)); echo oh >&2""")
    assert (done.returncode, done.stdout) == (0, 'a "b" #c 1,2 6\n'), done
    assert done.stderr.endswith("oh\n")


def test_a_large_file_goes_in_and_comes_out():
    overlay, out = guest.scratch() / "my root", guest.scratch() / "new, folder"
    (overlay / "lib").mkdir(parents=True)
    content = os.urandom(1 << 20) * (40 if guest.BOARD == "armv5" else 100)
    (overlay / "lib/big file").write_bytes(content)
    succeed("make", "run", "CMD=mv '/lib/big file' /out", f"IN={overlay}", f"OUT={out}")
    assert (out / "big file").read_bytes() == content


def test_failing_command_fails_the_run_and_keeps_its_output():
    result = guest.run("echo kept >/out/file; sleep 1000 & exit 3", check=False)
    assert result.status == 3 and result.text("file") == "kept\n"


def test_kernel_warning_fails_the_run_and_shows_the_console():
    result = guest.run("echo '<4>WARNING: made up' >/dev/kmsg", check=False)
    assert result.status == 125 and "Linux version" in result.stderr, result


def test_hang_fails_the_run():
    result = guest.run("sleep 1000", check=False, timeout=3)
    assert result.status == 125 and "no verdict after 3 s" in result.stderr, result


def test_mistakes_are_named():
    for arguments, words in ((["CMD="], "no command"), (["CMD=true", "IN=/no/such"], "IN=/no/such"),
                             (["CMD=true", "KDIR=/no/such"], "not a built ARM kernel"),
                             (["CMD=true", "BOARD=a8"], "choose one of a9 a15 armv5"),
                             (["CMD=true", "BOARD=a9 a15"], "choose one of a9 a15 armv5"),
                             (["CMD=true", "MEM=64M"], "MEM=64M is not a size in MiB"),
                             (["CMD=true", "MEM=8"], "from 32 to"),
                             (["CMD=true", "KDIR=/no/such", "PATCHED=1"], "make apply"),
                             (["CMD=true", "KDIR=/no/such", "BARE=1"], "for Debian's kernel"),
                             (["CMD=true", "KDIR=", "BARE=1", "PATCHED=1"], "only one of them")):
        done = make("run", *arguments)
        assert done.returncode and words in done.stderr, done


def test_mem_sets_the_guests_memory():
    overlay, out = guest.scratch(), guest.scratch()
    succeed("make", "run", "MEM=64", "CMD=cp /proc/meminfo /out", f"OUT={out}")
    assert 40 << 10 < int((out / "meminfo").read_text().split()[1]) <= 64 << 10
    (overlay / "big").write_bytes(bytes(30 << 20))
    done = make("run", "MEM=64", "CMD=true", f"IN={overlay}")
    assert done.returncode and "MEM=64 leaves room for" in done.stderr, done


def test_a_kernel_for_another_board_is_refused():
    kernel = guest.scratch()
    for board, config, words in (("armv5", "CONFIG_ARCH_VEXPRESS=y", "CONFIG_ARCH_VERSATILE"),
                                 ("a9", "CONFIG_ARCH_VERSATILE=y", "CONFIG_ARCH_VEXPRESS"),
                                 ("a15", "CONFIG_ARCH_VEXPRESS=y", "vexpress-v2p-ca15-tc1.dtb")):
        (kernel / ".config").write_text(f"{config}\n")
        done = subprocess.run([os.environ["RUN_GUEST"], "true"], capture_output=True, text=True,
                              env={**os.environ, "BOARD": board, "KERNEL": str(kernel)})
        assert done.returncode == 125 and words in done.stderr, done


def test_demo_finds_both_faults():
    text = succeed("make", "demo")
    assert "[lock]" in text and "current_theme" in text, text
    assert ("woken by saver" in text) == guest.kernel_has("EVENT_TRACING"), text
    assert ("take_references" in text) == (guest.ROOT / "armstack.ko").exists(), text
    assert "current_theme" in (guest.BUILD / "demo/report.html").read_text()


def test_installed_files_make_a_series_and_the_manual_has_every_option():
    stage, out = guest.scratch() / "my stage", guest.scratch()
    succeed("make", "install", f"DESTDIR={stage}", "PREFIX=/opt/x")
    prefix = stage / "opt/x"
    assert re.fullmatch(r"armstack \d+\.\d+\.\d+\n", succeed(prefix / "bin/armstack", "--version"))
    assert (prefix / f"lib/armstack/{ABI}/armstack").read_bytes()[18] == 40  # EM_ARM

    manual = (prefix / "share/man/man1/armstack.1").read_text().replace("\\-", "-")
    for command in ("check", "record", "report"):
        options = re.findall(r"--[a-z-]+", succeed(prefix / "bin/armstack", command, "--help")
                             .split("Example")[0])
        assert options and not [option for option in options if option not in manual]

    text = succeed(prefix / "bin/armstack-patch", "series", "--kdir", os.environ["LINUX_SRC"],
                   "--out", out)
    assert re.search(r"03-regs-user +skipped", text), text
    assert len(list(out.glob("*.patch"))) == text.count(" written"), text


def test_installed_module_builder_has_the_modules_source_and_a_manual():
    stage = guest.scratch()
    succeed("make", "install", f"DESTDIR={stage}", "PREFIX=/opt/x")
    command = stage / "opt/x/bin/armstack-module"
    manual = (stage / "opt/x/share/man/man1/armstack-module.1").read_text().replace("\\-", "-")
    options = set(re.findall(r"--[a-z-]+", succeed(command, "build", "--help"))) - {"--help"}
    assert options and not [option for option in options if option not in manual]

    def files(top, unshipped=("build.mk", "found.h")):
        return {path.relative_to(top) for pattern in ("*.[chS]", "*.mk", "run-tests")
                for path in (top / "module").rglob(pattern) if path.name not in unshipped}
    assert files(stage / "opt/x/share/armstack") == files(Path("."))
    assert (stage / "opt/x/share/armstack/Kbuild").exists()


def test_dist_holds_the_source_and_the_devices_files():
    succeed("make", "dist")
    source, = (guest.BUILD / "dist").glob("armstack-*[0-9].tar.gz")
    bundle, = (guest.BUILD / "dist").glob(f"armstack-*-{ABI}.tar.gz")
    for path, wanted in ((source, {"Makefile", ".ci/run", "userland/main.c"}),
                         (bundle, {"armstack", "libarmstack.so", "LICENSES/GPL-2.0"})):
        with tarfile.open(path) as archive:
            names = {name.partition("/")[2] for name in archive.getnames()}
        assert wanted <= names and not any(name.startswith("build/") for name in names)


def test_dist_has_a_helper_that_an_armv5_runs():
    succeed("make", "dist")
    bundle, = (guest.BUILD / "dist").glob("armstack-*-armel.tar.gz")
    folder = guest.scratch()
    succeed("tar", "-x", "--strip-components=1", "-f", bundle, "-C", folder)
    assert (folder / "LICENSES/GPL-2.0").exists()
    version = succeed("qemu-arm", "-cpu", "arm926", folder / "armstack", "--version")
    assert re.fullmatch(r"armstack \d+\.\d+\.\d+\n", version)


tap.main()
