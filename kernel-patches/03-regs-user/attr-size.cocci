// SPDX-License-Identifier: GPL-2.0
// With E2BIG, the kernel reports the size it knows.
@@
expression attr, uattr;
@@
 	put_user(
-		sizeof(*attr)
+		PERF_ATTR_SIZE_VER3
 		, &uattr->size);
