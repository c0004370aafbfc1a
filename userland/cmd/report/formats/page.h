/* SPDX-License-Identifier: GPL-2.0 */
/* The files in page/, as strings. */
#ifndef REPORT_FORMATS_PAGE_H
#define REPORT_FORMATS_PAGE_H

extern const char page_markup[], page_style[], page_script[];

#endif
