// SPDX-License-Identifier: GPL-2.0
// Only bytes past the new members have to be zero.
@@
expression addr, attr, uattr;
type T;
@@
 	addr = (T)uattr +
-		sizeof(*attr)
+		PERF_ATTR_SIZE_VER3
 		;
