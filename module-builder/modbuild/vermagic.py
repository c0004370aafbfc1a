# SPDX-License-Identifier: GPL-2.0
"""The line by which a kernel knows its modules: its release, then a word for certain options."""

import re

from . import Finding

OPTIONS = {
    "SMP": "CONFIG_SMP",
    "preempt": "CONFIG_PREEMPT",
    "preempt_rt": "CONFIG_PREEMPT_RT",
    "mod_unload": "CONFIG_MODULE_UNLOAD",
    "modversions": "CONFIG_MODVERSIONS",
    "thumb2": "CONFIG_THUMB2_KERNEL",
    "p2v8": "CONFIG_ARM_PATCH_PHYS_VIRT",
    "p2v16": "CONFIG_ARM_PATCH_PHYS_VIRT_16BIT",
}
OWN_CONFIG = "Use the running kernel's configuration, /proc/config.gz"


def base_version(release: str) -> str:
    """3.0.8 of 3.0.8-perf+."""
    return re.split(r"[^\d.]", release)[0].rstrip(".")


def _release(ours: str, theirs: str, has_checksums: bool) -> Finding:
    what = f"The release is {ours} here and {theirs} on the device."
    if has_checksums:
        what += " This kernel ignores that, and goes by the checksums."
    if base_version(ours) != base_version(theirs):
        return Finding(what, "The source is of another version of Linux.",
                       f"Get the vendor's source for {base_version(theirs)}.", not has_checksums)
    return Finding(what,
                   "The ending comes from CONFIG_LOCALVERSION, from LOCALVERSION= and from git, "
                   "which adds \"+\", \"-g\" with the commit, or \"-dirty\".",
                   f"If this is the source of the device's kernel, add --release {theirs}",
                   not has_checksums)


def _word(word: str, on_device: bool) -> Finding:
    what = f"The device's vermagic has \"{word}\", and ours does not." if on_device else \
        f"Our vermagic has \"{word}\", and the device's does not."
    if word not in OPTIONS:
        return Finding(what, "The vendor's own source or options add that word.",
                       "Get the source and the configuration of this firmware.")
    return Finding(what, f"{OPTIONS[word]} is {'on' if on_device else 'off'} in the device's "
                   "kernel, so this configuration is of another build.",
                   f"{OWN_CONFIG}, or a defconfig that agrees with it.")


def differences(ours: str, theirs: str) -> list[Finding]:
    (our_release, *our_words), (their_release, *their_words) = ours.split(), theirs.split()
    findings = []
    if our_release != their_release:
        findings.append(_release(our_release, their_release, "modversions" in their_words))

    extra = [word for word in our_words if word not in their_words]
    lacking = [word for word in their_words if word not in our_words]
    our_cpu, their_cpu = (next((word for word in words if word.startswith("ARMv")), "")
                          for words in (extra, lacking))
    if our_cpu and their_cpu:
        extra.remove(our_cpu)
        lacking.remove(their_cpu)
        findings.append(Finding(f"The module is for {our_cpu}, and the device's kernel for "
                                f"{their_cpu}.", "The configuration selects another CPU or board.",
                                f"{OWN_CONFIG}, or the defconfig of this board."))
    findings += [_word(word, True) for word in lacking] + [_word(word, False) for word in extra]
    if our_words != their_words and sorted(our_words) == sorted(their_words):
        findings.append(Finding("The two vermagics have their words in different orders.",
                                "The sources differ.", "Get the source of this firmware."))
    return findings
