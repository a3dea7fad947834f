// Counts and ranks the words of a made-up log, on std::regex, std::unordered_map and std::sort.
// Usage: word_count [ROUNDS]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

struct Entry {
    std::string word;
    long count;
};

template <int Rounds> static inline unsigned long scramble(unsigned long state) {
    for (int round = 0; round < Rounds; round++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;
    return state;
}

static std::vector<std::string> make_lines(int count) {
    std::vector<std::string> lines;
    for (int at = 1; at <= count; at++)
        lines.push_back("user" + std::to_string(scramble<400>(at) % 50000));
    return lines;
}

[[gnu::noinline]] static long count_matches(const std::vector<std::string> &lines) {
    static const std::regex pattern("[a-z]+[0-9]*7");
    long matches = 0;
    for (size_t at = 0; at < lines.size(); at += 4)
        matches += std::regex_match(lines[at], pattern);
    return matches;
}

[[gnu::noinline]] static std::vector<Entry> rank(const std::vector<std::string> &lines) {
    std::unordered_map<std::string, long> counts;
    for (const std::string &line : lines)
        counts[line]++;
    std::vector<Entry> entries;
    for (const auto &[word, count] : counts)
        entries.push_back({word, count});
    std::sort(entries.begin(), entries.end(), [](const Entry &a, const Entry &b) {
        return scramble<24>(a.count + a.word.back()) < scramble<24>(b.count + b.word.back());
    });
    return entries;
}

int main(int argc, char **argv) {
    long total = 0;
    std::vector<std::string> lines = make_lines(60000);
    for (int round = argc > 1 ? atoi(argv[1]) : 40; round > 0; round--)
        total += count_matches(lines) + rank(lines).front().count;
    printf("%ld\n", total);
}
