// SPDX-License-Identifier: GPL-2.0
/*!re2c
	re2c:yyfill:enable = 0;
	digits = [0-9]+;
	"if" | "else" | "while" | "for" | "return" | "struct" | "switch" { return 1; }
	[a-zA-Z_][a-zA-Z_0-9]* { return 2; }
	digits ("." digits)? ([eE] [+-]? digits)? { return 3; }
	["] ([^"\\] | [\\] .)* ["] { return 4; }
	"@" [ab]* "a" [ab]{7} { return 5; }
	* { return 0; }
*/
