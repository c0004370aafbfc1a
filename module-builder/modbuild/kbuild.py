# SPDX-License-Identifier: GPL-2.0
"""Drives the vendor's build system, with all of its output outside the source."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import Refusal, config, tools, vermagic

# A checkout and PREFIX/share/armstack have the same layout.
ARMSTACK = Path(__file__).resolve().parents[2]
ERROR = re.compile(r"error|\*\*\*|undefined|not found|No such file", re.IGNORECASE)


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def find_source(kdir: Path) -> Path:
    source = kdir.resolve()
    if not source.is_dir():
        raise Refusal(f"{kdir} is not a folder")
    if not (source / "init/Kconfig").is_file() or not (source / "Makefile").is_file():
        inside = sorted({found.parents[1].resolve() for found in source.glob("*/init/Kconfig")})
        raise Refusal(f"{kdir} is not a kernel source tree: it lacks Makefile or init/Kconfig" +
                      "".join(f"\nDid you mean --kdir {found} ?" for found in inside))
    if not (source / "arch/arm/kernel/module.c").is_file():
        raise Refusal(f"{kdir} has no 32-bit ARM source: it holds headers only, or is for "
                      "another CPU")
    return source


class Build:
    def __init__(self, source: Path, out: Path, cross_compile: str, variables: list[str]) -> None:
        self.source = source
        self.work = out.resolve() / "armstack-work"
        self.kernel = self.work / "kernel"
        self.log = self.work / "build.log"
        for path in (source, self.work):
            if re.search(r"[\s:,#$%'\"\\()]", str(path)):
                raise Refusal(f"the kernel's build cannot use the path {path}: it has a space or "
                              "another character that is special to make")
        if self.work.is_relative_to(source) or source.is_relative_to(self.work):
            raise Refusal(f"--out {out} and the source overlap: name a folder outside {source}")
        if "/" in cross_compile and " " not in cross_compile:
            # make runs in other folders. The "gcc" keeps a last "/" from being dropped.
            cross_compile = os.path.abspath(os.path.expanduser(cross_compile + "gcc"))[:-3]
        if not any(word.startswith(("CC=", "LLVM=")) for word in variables) and \
                not shutil.which(f"{cross_compile}gcc".split()[-1]):
            raise Refusal(f"{cross_compile}gcc was not found: name the vendor's compiler with "
                          "--cross-compile PREFIX")
        self.variables = ["ARCH=arm", f"CROSS_COMPILE={cross_compile}", *variables]
        self.environment = {name: value for name, value in os.environ.items()
                            if not re.match(r"MAKE|MFLAGS|KCONFIG_|KBUILD_OUTPUT", name)}
        self.kernel.mkdir(parents=True, exist_ok=True)
        self.log.write_text("")

    def _make(self, failure: str, *arguments: str) -> None:
        command = [tools.find("make"), f"-j{len(os.sched_getaffinity(0))}", *self.variables,
                   *arguments]
        with self.log.open("a+", errors="replace") as log:
            print("$", shlex.join(command), file=log, flush=True)
            start = log.tell()
            if not subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                  env=self.environment).returncode:
                return
            log.seek(start)
            lines = log.read().splitlines()
        shown = [line for line in lines if ERROR.search(line)][:8] or lines[-8:]
        raise Refusal("\n    ".join([f"{failure}:", *shown]) + f"\nThe whole log is {self.log}. "
                      "Old sources seldom build with a later compiler: name the vendor's own with "
                      "--cross-compile, and add any NAME=VALUE that the vendor gives to make.")

    def _kbuild(self, failure: str, *arguments: str) -> None:
        self._make(failure, "-C", str(self.source), f"O={self.kernel}", *arguments)

    def _protect_source(self) -> None:
        git = self.source / ".git"
        if (git / "index").is_file():
            # To find the release, the build refreshes git's index.
            self.environment["GIT_INDEX_FILE"] = str(shutil.copy2(git / "index", self.work))
        if not any((self.source / name).exists()
                   for name in (".config", "include/config", "arch/arm/include/generated")):
            return
        progress("The source has been built in place, which rules out O=, so cleaning a copy of it")
        copy = self.work / "source"
        if copy.exists():
            shutil.rmtree(copy)
        shutil.copytree(self.source, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        self._make("the copy could not be cleaned", "-C", str(copy), "mrproper")
        if git.exists():
            (copy / ".git").symlink_to(git)
        self.source = copy

    def configure(self, device: config.Config) -> config.Config:
        self._protect_source()
        wanted = self.work / "device.config"
        wanted.write_text(device.text())
        progress(f"Configuring in {self.kernel}")
        # This is olddefconfig, which 3.0 does not have.
        self._kbuild("the source could not be configured", f"KCONFIG_ALLCONFIG={wanted}",
                     "alldefconfig")
        return config.read(self.kernel / ".config")

    def obstacle(self) -> str:
        """Why the module cannot be built for this configuration, if there is a reason."""
        return tools.output("make", "-s", "--no-print-directory", "-f", f"{self.kernel}/.config",
                            "-f", f"{ARMSTACK}/module/needs.mk",
                            "--eval", "why: ; @: $(info $(armstack-obstacle))", "why").strip()

    def name_release(self, release: str, version: str) -> None:
        """Only the ending may be chosen: the version is a fact about the source."""
        if not re.fullmatch(r"[\w.+~-]{1,64}", release):
            raise Refusal(f"--release {release} is not a release: give what uname -r prints")
        if vermagic.base_version(release) != vermagic.base_version(version):
            raise Refusal(f"--release {release} does not fit this source, which is Linux {version}")
        self.variables.append(f"KERNELRELEASE={release}")

    def prepare(self) -> None:
        progress("Preparing the kernel's headers")
        self._kbuild("the source could not be prepared", "modules_prepare")
        module = self.work / "module"
        if module.exists():
            shutil.rmtree(module)
        for folder in "module", "userland/lib/unwind/plain":
            shutil.copytree(ARMSTACK / folder, module / folder,
                            ignore=shutil.ignore_patterns("*.o", ".*", "found.h"))
        shutil.copy(ARMSTACK / "Kbuild", module)

    def checksums(self) -> dict[str, int]:
        """They come from compiling the kernel, so that they describe the headers that we used."""
        progress("Building the kernel for its symbol checksums, which takes some minutes")
        self._kbuild("the kernel did not build", "vmlinux")
        symvers = self.kernel / "Module.symvers"
        # From Linux 5.8, only "make modules" writes it, after compiling every driver.
        if (self.kernel / "vmlinux.symvers").exists():
            shutil.copy(self.kernel / "vmlinux.symvers", symvers)
        return {name: int(crc, 16) for crc, name, *_ in
                map(str.split, symvers.read_text().splitlines())}

    def module(self, exports_known: bool) -> Path:
        progress("Building the module")
        self._kbuild("the module did not build", f"M={self.work}/module", "modules",
                     *([] if exports_known else ["KBUILD_MODPOST_WARN=1"]))
        return self.work / "module/armstack.ko"
