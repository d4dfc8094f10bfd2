#include "keyspace/eviction/hit_density.hpp"

#include <algorithm>

namespace rk {
namespace {

// Each bin starts from one imagined wait with this chance of a hit. As bins widen with age, that alone ranks
// keys as LRU would.
constexpr double kAssumedChance = 0.25;
constexpr double kShareKeptByUpdate = 0.98;
// However long the cache has gone without evicting, its past weighs no more than this.
constexpr double kMostWaitsKept = 30'000;
// A count that fades below this is dropped, before it becomes a denormal, which is slow to multiply.
constexpr float kLeastCount = 0.001F;

constexpr double bin_width(int bin) { return bin < 4 ? 1 : 1 << (bin / 2 - 1); }

void fade(float& count, double share) { count = count < kLeastCount ? 0 : static_cast<float>(count * share); }

}  // namespace

void HitDensity::update() {
  std::array<double, kBins> chances;
  double waits = 0;  // Those that reached the bin.
  for (int bin = kBins - 1; bin >= 0; --bin) {
    const auto [hits, losses] = bins_[bin];
    waits += hits + losses;
    // A wait that was cut short here had half of the bin's time, on average.
    chances[bin] = (hits + kAssumedChance) / (waits - losses / 2 + 1);
  }

  for (int first = 0; first < kBins; ++first) {
    double still_waiting = 1;
    double hits = 0;
    double ticks = 0;
    double best = 0;
    for (int bin = first; bin < kBins; ++bin) {
      hits += still_waiting * chances[bin];
      ticks += still_waiting * bin_width(bin) * (1 - chances[bin] / 2);
      still_waiting *= 1 - chances[bin];
      best = std::max(best, hits / ticks);
    }
    densities_[first] = static_cast<float>(best);
  }

  const double share = std::min(kShareKeptByUpdate, kMostWaitsKept / (waits + 1));
  for (Bin& bin : bins_) {
    fade(bin.hits, share);
    fade(bin.losses, share);
  }
}

}  // namespace rk
