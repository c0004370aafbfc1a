-- SPDX-License-Identifier: GPL-2.0
local function tree(depth)
	return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

for round = 1, 28 do
	local words = {}
	for i = 1, 5000 do
		words[i] = string.format("%x:%d", i * 7919 % 10007, round)
	end
	table.sort(words, function(a, b) return a < b end)
	print(#table.concat(words, " "):gsub("%d+", function(n) return n:reverse() end), #tree(14))
end
