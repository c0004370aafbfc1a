// SPDX-License-Identifier: GPL-2.0
@@
expression handle, sp, size;
type T;
@@
-	__output_copy_user(handle, (T)sp, size)
+	perf_output_user_bytes(handle, sp, size)
