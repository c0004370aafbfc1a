// SPDX-License-Identifier: GPL-2.0
/* Much inlined C++ from few lines. It is compiled twice, so the linker has copies to discard. */
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace words
{
template <class Map> std::vector<std::string> commonest(const std::vector<std::string> &list)
{
	std::vector<std::pair<std::string, int>> pairs;
	std::vector<std::string> sorted;
	Map counts;

	for (const auto &word : list)
		counts[word]++;
	pairs.assign(counts.begin(), counts.end());
	std::stable_sort(pairs.begin(), pairs.end(),
			 [](const auto &a, const auto &b) { return a.second > b.second; });
	for (auto &pair : pairs)
		sorted.push_back(std::move(pair.first));
	return sorted;
}
} // namespace words

std::vector<std::string> by_tree(const std::vector<std::string> &list);

#ifdef SECOND
std::vector<std::string> by_tree(const std::vector<std::string> &list)
{
	return words::commonest<std::map<std::string, int>>(list);
}
#else
#include <regex>

int main(int argc, char **argv)
{
	auto list = std::make_shared<std::vector<std::string>>(argv, argv + argc);
	std::function<bool(const std::string &)> matches =
		[pattern = std::regex(argv[0])](const std::string &word) {
			return std::regex_search(word, pattern);
		};

	list->erase(std::remove_if(list->begin(), list->end(), matches), list->end());
	return words::commonest<std::unordered_map<std::string, int>>(*list) == by_tree(*list);
}
#endif
