# SPDX-License-Identifier: GPL-2.0
import collections
import json
import re

for turn in range(24):
    rows = [{"id": i, "name": f"item-{i * 7919 % 10007:x}", "tags": [turn, i % 13]}
            for i in range(4000)]
    text = json.dumps(sorted(rows, key=lambda row: str(row["name"])))
    print(len(json.loads(text)), collections.Counter(re.findall(r"\w+", text)).most_common(2))
