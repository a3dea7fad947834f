// What `make demo` profiles: a small log analyser whose time is spread through inlined templates.
// Usage: demo SECONDS
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

namespace logs {

struct Request {
    std::string path;
    unsigned millis;
};

template <unsigned Rounds> struct Mixer {
    static unsigned long mix(unsigned long state, unsigned char byte) {
        for (unsigned round = 0; round < Rounds; round++)
            state = (state ^ byte ^ state >> 29) * 0x100000001b3UL;
        return state;
    }
};

template <typename Mixing> struct Hash {
    size_t operator()(const std::string &text) const {
        return std::accumulate(text.begin(), text.end(), 0UL, [](auto sum, char c) { return Mixing::mix(sum, c); });
    }
};

std::vector<std::string> invent(std::mt19937 &random, size_t count) {
    std::geometric_distribution<unsigned> page(0.002);
    std::geometric_distribution<unsigned> millis(0.01);
    std::vector<std::string> lines(count);
    for (auto &line : lines)
        line = "GET /shop/item/" + std::to_string(page(random)) + " " + std::to_string(millis(random));
    return lines;
}

std::vector<Request> parse(const std::vector<std::string> &lines) {
    static const std::regex shape("GET (\\S+) (\\d+)");
    std::vector<Request> requests;
    std::smatch parts;
    for (const auto &line : lines)
        if (std::regex_match(line, parts, shape))
            requests.push_back({parts[1], static_cast<unsigned>(std::stoul(parts[2]))});
    return requests;
}

template <typename Hashing> unsigned long busiest(const std::vector<Request> &requests) {
    std::unordered_map<std::string, unsigned long, Hashing> totals;
    for (const auto &request : requests)
        totals[request.path] += request.millis;
    auto less = [](const auto &a, const auto &b) { return a.second < b.second; };
    return std::max_element(totals.begin(), totals.end(), less)->second;
}

unsigned median(std::vector<Request> requests) {
    std::sort(requests.begin(), requests.end(), [](const Request &a, const Request &b) { return a.millis < b.millis; });
    return requests[requests.size() / 2].millis;
}

} // namespace logs

int main(int count, char **arguments) {
    using clock = std::chrono::steady_clock;
    auto end = clock::now() + std::chrono::duration<double>(count > 1 ? std::atof(arguments[1]) : 3);
    std::mt19937 random(1);
    for (unsigned batch = 0; clock::now() < end; batch++) {
        auto requests = logs::parse(logs::invent(random, 20000));
        auto most = logs::busiest<logs::Hash<logs::Mixer<24>>>(requests);
        auto check = logs::busiest<logs::Hash<logs::Mixer<4>>>(requests);
        auto middle = logs::median(requests);
        if (batch % 32 == 0)
            std::printf("batch %u: busiest page %lu ms (%s), median %u ms\n", batch, most,
                        most == check ? "agreed" : "disputed", middle);
    }
}
