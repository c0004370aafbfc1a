// SPDX-License-Identifier: GPL-2.0
@@
expression to, from, size;
statement fail;
@@
 user_backtrace(...)
 {
+	unsigned long left;
 	<...
+	pagefault_disable();
+	left = __copy_from_user_inatomic(to, from, size);
+	pagefault_enable();
 	if (
-	    __copy_from_user_inatomic(to, from, size)
+	    left
 	   ) fail
 	...>
 }
