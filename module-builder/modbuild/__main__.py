# SPDX-License-Identifier: GPL-2.0
"""The command armstack-module."""

import argparse
import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

from . import Finding, Refusal, compare, config, kofile, refusals
from .kbuild import Build, find_source


def _show(findings: list[Finding]) -> None:
    for finding in sorted(findings, key=lambda finding: not finding.problem):
        print()
        for label, text in (("PROBLEM" if finding.problem else "note", finding.what),
                            ("  cause", finding.cause), ("  cure", finding.cure)):
            print(textwrap.fill(text, 100, initial_indent=f"{label:<9}", subsequent_indent=" " * 9,
                                break_long_words=False, break_on_hyphens=False))


def _has_problem(findings: list[Finding]) -> bool:
    return any(finding.problem for finding in findings)


def _report(ours: kofile.Module, device: list[kofile.Module], summary: str,
            findings: list[Finding]) -> bool:
    print(f"armstack.ko  {ours.vermagic}")
    if device:
        print(f"the device   {device[0].vermagic}\nchecksums    {summary}")
    _show(findings)
    if _has_problem(findings):
        print("\nThe module does not fit the device's kernel.")
    elif device:
        print("\nThe module fits the device's kernel, as far as the device's modules show.")
    else:
        print("\nThe module was compared with nothing: name one of the device's own with --like.")
    return not _has_problem(findings)


def _check_loadable(build: Build, built: config.Config) -> None:
    if built.options.get("CONFIG_MODULES") != "y":
        raise Refusal(f"this configuration lacks CONFIG_MODULES. {refusals.NO_MODULES.cure}")
    if obstacle := build.obstacle():
        raise Refusal(obstacle)


def _build(options: argparse.Namespace) -> bool:
    for word in options.variables:
        if not re.match(r"(?!(O|M|KERNELRELEASE)=)\w+=", word):
            raise Refusal(f"{word} is not a variable to pass to make: give NAME=VALUE, and use "
                          "--out and --release for the folder and the release")
    source = find_source(options.kdir)
    wanted = config.read(options.config)
    device = kofile.read_device(options.like)
    build = Build(source, options.out, options.cross_compile, options.variables)
    result = options.out / "armstack.ko"
    result.unlink(missing_ok=True)

    built = build.configure(wanted)
    findings = config.differences(wanted, built, build.source)
    if built.options.get("CONFIG_MODULE_SIG_FORCE") == "y":
        findings.append(Finding(refusals.UNSIGNED.what, "It has CONFIG_MODULE_SIG_FORCE.",
                                refusals.UNSIGNED.cure, problem=False))
    try:
        _check_loadable(build, built)
        if options.release:
            build.name_release(options.release, built.version)
        build.prepare()
        ours = kofile.read(build.module(exports_known=False))
        if device:
            findings += compare.without_checksums(ours, device)
        summary = "not compared"
        # The kernel takes long to build, and would cure none of the problems so far.
        if not _has_problem(findings):
            exported = {}
            if built.options.get("CONFIG_MODVERSIONS") == "y":
                exported = build.checksums()
                ours = kofile.read(build.module(exports_known=True))
            if device:
                summary, more = compare.checksums(ours, device, exported)
                findings += more
    except Refusal:
        # An option that the source changed may be why it failed.
        _show(findings)
        raise

    if not _report(ours, device, summary, findings):
        return False
    shutil.copy(ours.path, result)
    print(f"It is {result}.")
    return True


def _compare(options: argparse.Namespace) -> bool:
    ours, device = kofile.read(options.module), kofile.read_device(options.like)
    summary, findings = compare.checksums(ours, device, {})
    return _report(ours, device, summary, compare.without_checksums(ours, device) + findings)


def _explain(options: argparse.Namespace) -> bool:
    if not options.files and sys.stdin.isatty():
        raise Refusal("give what insmod and dmesg printed, in files or through a pipe")
    texts = [path.read_bytes() for path in options.files] or [sys.stdin.buffer.read()]
    findings = refusals.explain(b"\n".join(texts).decode(errors="replace"))
    if not findings:
        raise Refusal("this text has no refusal that is known. It needs insmod's error, which goes "
                      "to stderr, and the end of dmesg.")
    _show(findings)
    return True


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="armstack-module", description="Build armstack.ko for a device's own kernel.",
        epilog="example: armstack-module build --kdir ~/phone/kernel --config config.gz "
               "--like wlan.ko")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    like = "one of the device's own modules, or a folder of them; may be repeated"

    build = commands.add_parser("build", help="build the module, and compare it with the device's")
    build.set_defaults(run=_build)
    build.add_argument("--kdir", type=Path, required=True, help="the vendor's kernel source")
    build.add_argument("--config", type=Path, required=True,
                       help="the device's config.gz, its text, or a defconfig")
    build.add_argument("--like", type=Path, action="append", default=[], help=like)
    build.add_argument("--out", type=Path, default=Path("device-module"),
                       help="the folder to build in (default: %(default)s)")
    build.add_argument("--cross-compile", metavar="PREFIX",
                       default=os.environ.get("CROSS_COMPILE") or "arm-linux-gnueabihf-",
                       help="what comes before gcc in the compiler's name (default: %(default)s)")
    build.add_argument("--release", help="what uname -r prints on the device")
    build.add_argument("variables", nargs="*", metavar="NAME=VALUE", help="passed on to make")

    check = commands.add_parser("compare", help="compare a built module with the device's")
    check.set_defaults(run=_compare)
    check.add_argument("module", type=Path, help="armstack.ko")
    check.add_argument("--like", type=Path, action="append", required=True, help=like)

    explain = commands.add_parser("explain", help="say why insmod failed")
    explain.set_defaults(run=_explain)
    explain.add_argument("files", type=Path, nargs="*", metavar="FILE",
                         help="what insmod and dmesg printed (default: standard input)")
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        return 0 if options.run(options) else 1
    except (Refusal, OSError) as error:
        sys.stdout.flush()
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
