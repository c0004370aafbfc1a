/* SPDX-License-Identifier: GPL-2.0 */
/* Fills the host's cache with the files of the device that a report will need. */
#ifndef REMOTE_SYMBOLS_H
#define REMOTE_SYMBOLS_H

#include <stddef.h>

/* For the recording that is open there. Returns how many files are new. */
size_t fetch_symbols(int fd);

#endif
