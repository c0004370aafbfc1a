# SPDX-License-Identifier: GPL-2.0
"""New code unwinds at once, and an address that is used again never gets the old file's name."""

from core.boots import counted
from recordings import PERF, assert_slept, module_only, stacks, weight, whole

WAYS = "dlopen mlockall populate mprotect anonymous" + ("" if PERF else " mremap")

# The recorder is stopped, so that only the kernel can tell it what was where, and when.
boot = counted.add(f"""
    lib=/kselftest/record
    stopped='kill -STOP $PPID; "$0" "$@"; status=$?; kill -CONT $PPID; exit $status'
    # Some kernels would put each library at an address of its own.
    random=$(cat /proc/sys/kernel/randomize_va_space)
    echo 0 >/proc/sys/kernel/randomize_va_space
    for way in {WAYS}; do
        record $way -e cs -- sh -c "$stopped" tenants $way $lib/one.so $lib/two.so
    done
    echo $random >/proc/sys/kernel/randomize_va_space
    """, "tenants", "one.so", "two.so")


def check_first_tenant(way):
    """It has its own time, and none of its successor's."""
    assert_slept(weight(whole(boot(), way), "main", "first_tenant", "doze", "in_one"), 200)
    assert_slept(weight(stacks(boot(), way), "in_one"), 200)


def check_both_tenants(way):
    check_first_tenant(way)
    assert_slept(weight(whole(boot(), way), "main", "second_tenant", "doze", "in_two"), 300)


def test_library_unwinds_before_dlopen_returns():
    assert_slept(weight(whole(boot(), "dlopen"), "main", "first_tenant", "dlopen", "arrive"), 100)


def test_library_loaded_where_another_was():
    check_both_tenants("dlopen")


def test_under_mlockall_where_new_code_takes_no_fault():
    check_both_tenants("mlockall")


def test_file_mapped_over_a_library_with_map_populate():
    check_both_tenants("populate")


def test_file_that_becomes_code_by_mprotect():
    check_both_tenants("mprotect")


@module_only
def test_code_moved_over_a_library():
    """perf has no record for mremap()."""
    check_both_tenants("mremap")


def test_anonymous_code_where_a_library_was():
    check_first_tenant("anonymous")
    nameless = [(stack, time) for stack, time in stacks(boot(), "anonymous")
                if not {"doze", "arrive"} & set(stack) and "one.so" not in ";".join(stack)]
    assert_slept(weight(nameless, "tenants", "[sleep]"), 300)
