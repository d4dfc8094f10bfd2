// A t-digest: sorted centroids, and the observations that have come since those were last joined. Joining
// happens when there are as many of both as the capacity allows, as in Redis.
//
// Redis also joins them for every query and every save, so its replicas drift from their primary. Here only
// writes change a digest. A query is answered from a joined copy, which is kept until the next write, and a
// file holds each waiting observation as a centroid.
#pragma once

#include <limits>

#include "redkite/rdb/module.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/t_digest/summary.hpp"

namespace rk {

class Distribution final : public Box {
 public:
  // So that ranks fit 64 bits. Only merging can get near it.
  static constexpr double kMostWeight = 0x1p62;

  // What TDIGEST.INFO tells of the joining.
  struct Progress {
    uint64_t joins = 0;
    size_t joined_nodes = 0;
    double joined_weight = 0;
  };

  explicit Distribution(int64_t compression) { state_.compression = compression; }
  static std::unique_ptr<Distribution> load_from(rdb::ModuleInput& in);
  void save(rdb::ModuleOutput& out) const;

  size_t size() const override { return state_.centroids.size() + state_.observations.size(); }
  size_t memory_bytes() const override;
  std::unique_ptr<Box> clone() const override;
  bool release_some() override { return true; }

  int64_t compression() const { return state_.compression; }
  size_t capacity() const { return 6 * compression() + 10; }
  double weight() const { return state_.weight; }
  double min() const { return state_.min; }
  double max() const { return state_.max; }
  const Progress& progress() const { return state_.progress; }
  // It must not be empty. The summary lasts until the next change.
  Summary summary() const;

  void add(double value);
  void add(const Distribution& other);

 private:
  struct State {
    int64_t compression = 0;
    double weight = 0;
    double min = std::numeric_limits<double>::max();
    double max = std::numeric_limits<double>::lowest();
    Progress progress;
    std::vector<Centroid> centroids;
    // Their order means nothing, so a reader may sort them.
    mutable std::vector<double> observations;
    mutable size_t sorted_observations = 0;
  };

  bool is_full() const { return size() + 1 >= capacity(); }
  std::vector<Centroid> sorted_nodes() const;
  void join();

  State state_;
  mutable std::vector<Centroid> joined_;  // Empty unless it is up to date.
};

class TDigest : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(14);
  static constexpr bool kVanishesWhenEmpty = false;

  using ExtensionHandle::ExtensionHandle;

  const Distribution& distribution() const { return box<Distribution>(); }
  Distribution& change() { return change_box<Distribution>(); }
  void assign(std::unique_ptr<Distribution> distribution, UnixMs deadline) {
    become(std::move(distribution), deadline);
  }
};

}  // namespace rk
