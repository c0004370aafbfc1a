/* SPDX-License-Identifier: MIT */
/*
 * The build attributes of both libraries, in place of the compiler's. The assembler names the CPU,
 * which a linker must know to get calls between ARM and Thumb code right. They do not say that the
 * library uses floating point, so a linker of either ABI takes it.
 */
#if defined(IS_SHARED) && defined(__ARM_PCS_VFP)
	.eabi_attribute Tag_ABI_VFP_args, 1
#endif
