-- SPDX-License-Identifier: GPL-2.0
-- Its traces call into the C library, and one has so many values that it makes a frame of its own.
local function leaf(n)
	local a, b, c, d, e, f, g, h, i, j, k, l = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	for x = 1, 200 do
		a, b, c, d, e, f = bit.bxor(b, x), bit.bxor(c, a), bit.bxor(d, b), bit.bxor(e, c), bit.bxor(f, d), bit.bxor(g, e)
		g, h, i, j, k, l = bit.bxor(h, f), bit.bxor(i, g), bit.bxor(j, h), bit.bxor(k, i), bit.bxor(l, j), bit.bxor(n, k)
	end
	return a + b + c + d + e + f + g + h + i + j + k + l
end

local function middle(n)
	local sum = 0
	for i = 1, 200 do
		sum = sum + math.sin(i)
	end
	return sum + leaf(n)
end

local count = 0
while os.clock() < tonumber(arg[1]) / 1000 do
	count = count + 1
	middle(count)
end
