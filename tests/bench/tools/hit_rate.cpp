// Prints the store's hit rate on a Zipf trace, and that of exact LRU with as many devices, in per
// cent. Time is simulated, at `rate` accesses a second.

#include <cmath>
#include <cstdio>
#include <list>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

#include "arguments.hpp"
#include "storage/live/store.hpp"

namespace edgestate::bench {
namespace {

using Trace = std::vector<std::uint32_t>;

Trace zipf_trace(std::uint64_t seed) {
  constexpr std::size_t population = 500'000;
  constexpr std::size_t length = 2'000'000;
  std::vector<double> weights(population);
  for (std::size_t rank = 0; rank < population; ++rank) {
    weights[rank] = std::pow(static_cast<double>(rank + 1), -0.99);
  }
  std::discrete_distribution<std::uint32_t> distribution(weights.begin(), weights.end());
  std::mt19937_64 random(seed);
  Trace trace(length);
  for (std::uint32_t& key : trace) {
    key = distribution(random);
  }
  return trace;
}

/// The first half of the trace only warms the cache.
template <typename Access>
double hit_rate(const Trace& trace, Access access) {
  std::size_t hits = 0;
  for (std::size_t i = 0; i < trace.size(); ++i) {
    const bool hit = access(trace[i], i);
    hits += hit && i >= trace.size() / 2 ? 1 : 0;
  }
  return 200.0 * static_cast<double>(hits) / static_cast<double>(trace.size());
}

double exact_lru_hit_rate(const Trace& trace, std::uint64_t capacity) {
  std::list<std::uint32_t> by_use;
  std::unordered_map<std::uint32_t, std::list<std::uint32_t>::iterator> places;
  return hit_rate(trace, [&](std::uint32_t key, std::size_t /*step*/) {
    const bool hit = places.contains(key);
    if (hit) {
      by_use.erase(places[key]);
    } else if (by_use.size() == capacity) {
      places.erase(by_use.back());
      by_use.pop_back();
    }
    places[key] = by_use.insert(by_use.begin(), key);
    return hit;
  });
}

void compare(const Arguments& arguments) {
  const std::uint64_t seed = arguments.number("seed", 1);
  const std::uint64_t rate = arguments.number("rate", 1000);
  const Trace trace = zipf_trace(seed);
  const FieldChange field{.name = "value", .value = true};
  Store store({.max_memory = std::uint64_t{4} << 20}, BootTime{}, seed);

  const double sampled = hit_rate(trace, [&](std::uint32_t key, std::size_t step) {
    const BootTime now{Duration{std::uint64_t{step} * 1000 / rate}};
    const std::string id = std::to_string(key % 10) + "/sensor-" + std::to_string(1'000'000 + key);
    const bool hit = store.find(id, now).has_value();
    return store.apply({.device = id, .fields = {&field, 1}}, now) == Outcome::applied && hit;
  });
  std::printf("%f %f\n", sampled, exact_lru_hit_rate(trace, store.stats().devices));
}

}  // namespace
}  // namespace edgestate::bench

int main(int argc, char** argv) {
  edgestate::bench::compare({argc, argv});
}
