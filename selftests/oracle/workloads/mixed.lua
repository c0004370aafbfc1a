-- SPDX-License-Identifier: GPL-2.0
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local total = 0
for round = 1, 4 * tonumber(arg[1]) do
  local words = {}
  for i = 1, 200 do words[i] = string.format("%x:%5.2f", i * 7919 % 1009, math.sin(i + round)) end
  table.sort(words, function(a, b) return a > b end)
  total = total + #table.concat(words, " "):gsub("%d+", function(d) return d:reverse() end)
  local squares = coroutine.wrap(function() for i = 1, 50 do coroutine.yield(i ^ 2) end end)
  for _ = 1, 50 do total = total + squares() end
  for i = 1, 20 do pcall(error, setmetatable({ i }, { __index = words })) end
  total = total + fib(15) + load("return " .. round .. " // 3")()
end
print(total)
