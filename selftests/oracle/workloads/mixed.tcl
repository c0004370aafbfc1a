# SPDX-License-Identifier: GPL-2.0
proc fib {n} { expr {$n < 2 ? $n : [fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]} }
set total 0
for {set round 0} {$round < 2 * [lindex $argv 0]} {incr round} {
	set words {}
	for {set i 0} {$i < 200} {incr i} {
		dict set words [format %x [expr {$i * 7919 % 1009}]] [expr {sin($i)}]
	}
	incr total [regsub -all {[0-9]+\.} [lsort [dict values $words]] x text]
	incr total [expr {[fib 13] + [catch {error $text}]}]
}
puts $total
