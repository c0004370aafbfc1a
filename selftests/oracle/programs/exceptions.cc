// SPDX-License-Identifier: GPL-2.0
// Landing pads, virtual calls and thunks.
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace
{
struct Named {
	virtual ~Named() = default;
	std::string name = "a name too long to be stored in place";
};

struct Counter {
	virtual ~Counter() = default;
	virtual int count(int n) = 0;
};

struct Thrower : Named, Counter {
	__attribute__((noinline)) int count(int n) override
	{
		std::map<int, std::string> names{ { n, name }, { n + 1, name } };

		if (!n)
			throw std::runtime_error(name);
		return static_cast<Counter *>(this)->count(n - 1) + names.size();
	}
};
} // namespace

int main()
{
	std::unique_ptr<Counter> counter = std::make_unique<Thrower>();
	int caught = 0;

	for (int i = 0; i < 20; i++) {
		try {
			counter->count(i % 5);
		} catch (const std::exception &) {
			caught++;
		}
	}
	return caught != 20;
}
