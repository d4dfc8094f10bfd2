#include "types/t_digest/t_digest.hpp"

#include <algorithm>
#include <cmath>

namespace rk {
namespace {

bool has_lower_mean(const Centroid& a, const Centroid& b) { return a.mean < b.mean; }

// With no branch on the values, which a processor could not predict. Short runs are left to std::sort.
void sort_values(std::span<double> values, int depth_left = 40) {
  while (values.size() > 12 && depth_left-- > 0) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    const double pivot = std::clamp(values[values.size() / 2], low, high);
    const auto move_forward = [&values](auto belongs) {
      size_t count = 0;
      for (double& value : values) {
        const double moved = value;
        value = values[count];
        values[count] = moved;
        count += belongs(moved) ? 1 : 0;
      }
      return count;
    };
    size_t done = move_forward([pivot](double value) { return value < pivot; });
    sort_values(values.first(done), depth_left);
    if (done == 0) done = move_forward([pivot](double value) { return value <= pivot; });
    values = values.subspan(done);
  }
  std::sort(values.begin(), values.end());
}

}  // namespace

size_t Distribution::memory_bytes() const {
  return sizeof *this + (state_.centroids.capacity() + joined_.capacity()) * sizeof(Centroid) +
         state_.observations.capacity() * sizeof(double);
}

std::unique_ptr<Box> Distribution::clone() const {
  auto copy = std::make_unique<Distribution>(compression());
  copy->state_ = state_;
  return copy;
}

// An observation comes after the centroids that equal it, so the order is the same after saving and loading.
std::vector<Centroid> Distribution::sorted_nodes() const {
  std::vector<double>& values = state_.observations;
  const auto unsorted = values.begin() + static_cast<ptrdiff_t>(state_.sorted_observations);
  sort_values({unsorted, values.end()});
  std::inplace_merge(values.begin(), unsorted, values.end());
  state_.sorted_observations = values.size();

  std::vector<Centroid> nodes(size());
  auto to = nodes.begin();
  auto value = values.begin();
  for (const Centroid& centroid : state_.centroids) {
    for (; value != values.end() && *value < centroid.mean; ++value) *to++ = {*value, 1};
    *to++ = centroid;
  }
  for (; value != values.end(); ++value) *to++ = {*value, 1};
  return nodes;
}

Summary Distribution::summary() const {
  if (joined_.empty()) {
    std::vector<Centroid> nodes = sorted_nodes();
    join_neighbours(nodes, weight(), static_cast<double>(compression()));
    joined_.assign(nodes.begin(), nodes.end());
  }
  return {joined_, weight(), min(), max()};
}

void Distribution::join() {
  summary();
  state_.centroids = std::exchange(joined_, {});
  state_.observations.clear();
  state_.sorted_observations = 0;
  state_.progress = {state_.progress.joins + 1, size(), weight()};
}

void Distribution::add(double value) {
  if (is_full()) join();
  value += 0.0;  // The two zeros would sort in either order.
  std::vector<double>& values = state_.observations;
  if (values.size() == values.capacity()) values.reserve(std::min(2 * values.size() + 4, capacity()));
  values.push_back(value);
  state_.weight += 1;
  state_.min = std::min(min(), value);
  state_.max = std::max(max(), value);
  joined_.clear();
}

void Distribution::add(const Distribution& other) {
  if (size() > state_.progress.joined_nodes) join();
  if (other.size() == 0) return;
  std::vector<Centroid>& centroids = state_.centroids;
  for (std::span<const Centroid> left = other.summary().centroids; !left.empty();) {
    if (is_full()) join();
    const size_t count = std::min(left.size(), is_full() ? 1 : capacity() - 1 - size());
    for (const Centroid& centroid : left.first(count)) state_.weight += centroid.weight;
    const auto added = centroids.insert(centroids.end(), left.data(), left.data() + count);
    std::inplace_merge(centroids.begin(), added, centroids.end(), has_lower_mean);
    joined_.clear();
    left = left.subspan(count);
  }
  state_.min = std::min(min(), other.min());
  state_.max = std::max(max(), other.max());
}

void Distribution::save(rdb::ModuleOutput& out) const {
  const std::vector<Centroid> nodes = sorted_nodes();
  out.float64(static_cast<double>(compression()));
  out.float64(min());
  out.float64(max());
  out.number(capacity());
  out.number(nodes.size());
  out.number(0);
  out.number(state_.progress.joins);
  out.float64(weight());
  out.float64(0);
  for (const Centroid& node : nodes) out.float64(node.mean);
  for (const Centroid& node : nodes) out.float64(node.weight);
}

std::unique_ptr<Distribution> Distribution::load_from(rdb::ModuleInput& in) {
  constexpr const char* kDamaged = "a t-digest is damaged";
  const double compression = in.float64();
  rdb::require(compression >= 1 && compression <= INT32_MAX, kDamaged);
  auto loaded = std::make_unique<Distribution>(static_cast<int64_t>(compression));
  State& state = loaded->state_;
  const double min = in.float64();
  const double max = in.float64();
  in.number();  // The capacity and the sums of weights follow from the rest.
  state.centroids.resize(in.count());
  const uint64_t unsaved_nodes = in.number();
  const uint64_t joins = in.number();
  in.float64();
  in.float64();
  for (Centroid& centroid : state.centroids) {
    centroid.mean = in.float64();
    rdb::require(std::isfinite(centroid.mean), kDamaged);
  }
  for (Centroid& centroid : state.centroids) {
    centroid.weight = in.float64();
    state.weight += centroid.weight;
    rdb::require(centroid.weight >= 1 && state.weight <= kMostWeight, kDamaged);
  }
  // Rounding can leave Redis's means slightly out of order.
  std::stable_sort(state.centroids.begin(), state.centroids.end(), has_lower_mean);
  state.progress = {joins, loaded->size(), state.weight};
  if (loaded->size() == 0 && unsaved_nodes == 0) return loaded;
  rdb::require(std::isfinite(min) && std::isfinite(max) && min <= max, kDamaged);
  // Redis saves a lone observation only as the minimum.
  if (loaded->size() == 0) loaded->add(min);
  state.min = min;
  state.max = max;
  return loaded;
}

}  // namespace rk
