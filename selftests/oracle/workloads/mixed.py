# SPDX-License-Identifier: GPL-2.0
import marshal
import math
import sys
import zlib


def queens(size, placed=()):
    if len(placed) == size:
        yield placed
    for column in range(size):
        if all(column != c and abs(column - c) != len(placed) - r for r, c in enumerate(placed)):
            yield from queens(size, placed + (column,))


total = 0
for turn in range(int(sys.argv[1])):
    text = repr({f"key{i}": [i, math.sqrt(i), str(i ** 9)] for i in range(100)})
    total += len(sorted(marshal.loads(marshal.dumps(eval(text))), key=lambda key: key[::-1]))
    total += len(set(text.upper().split(","))) + len(zlib.compress(text.encode()))
    total += len(list(queens(5))) + 3 ** 2000 % 1009
    try:
        int(text)
    except ValueError:
        total += 1
print(total)
