// SPDX-License-Identifier: GPL-2.0
// The constant is mainline's PERF_MEM_NA.
@@
identifier handle;
@@
 perf_output_sample(struct perf_output_handle *handle, ...)
 {
 	...
+
+	if (sample_type & PERF_SAMPLE_DATA_SRC) {
+		u64 not_available = 0x05080021;
+
+		perf_output_put(handle, not_available);
+	}
 }
