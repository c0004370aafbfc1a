// SPDX-License-Identifier: GPL-2.0
/* Copies user memory into the ring from any context. Included by core.c. */

/* Move on by @len bytes, which must not exceed handle->size. */
static void perf_output_advance(struct perf_output_handle *handle,
				unsigned long len)
{
	handle->addr += len;
	handle->size -= len;
	if (handle->size)
		return;

	handle->page = (handle->page + 1) & (handle->TREE_RING->nr_pages - 1);
	handle->addr = handle->TREE_RING->data_pages[handle->page];
	handle->size = PAGE_SIZE << page_order(handle->TREE_RING);
}

/*
 * Return the number of bytes not copied. No piece spans two user pages: after
 * a fault inside a block load, ARM reports fewer bytes than were readable.
 */
static unsigned long perf_output_user_bytes(struct perf_output_handle *handle,
					    unsigned long from,
					    unsigned long len)
{
	mm_segment_t old_fs = get_fs();

	set_fs(USER_DS);
	pagefault_disable();
	while (len) {
		const u8 __user *source = (const u8 __user *)from;
		unsigned long piece = PAGE_SIZE - offset_in_page(from);

		piece = min3(piece, len, handle->size);
		if (!access_ok(VERIFY_READ, source, piece))
			break;
		if (__copy_from_user_inatomic(handle->addr, source, piece))
			break;
		perf_output_advance(handle, piece);
		from += piece;
		len -= piece;
	}
	pagefault_enable();
	set_fs(old_fs);
	return len;
}
