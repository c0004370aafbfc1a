/* SPDX-License-Identifier: GPL-2.0 */
SECTIONS {
	.expect : { __expect_start = .; *(.expect) __expect_end = .; }
} INSERT AFTER .text;
