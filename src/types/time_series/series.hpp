// A time series, and the handle of its key.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "redkite/storage/value_handle.hpp"
#include "types/time_series/labels.hpp"
#include "types/time_series/summary.hpp"

namespace rk::series {

// The numbers are those of Redis's files, less one.
enum class DuplicatePolicy : uint8_t { kBlock, kLast, kFirst, kMin, kMax, kSum };

struct Options {
  static constexpr int64_t kFewestChunkBytes = 48;
  static constexpr int64_t kMostChunkBytes = 1 << 20;

  Time retention_ms = 0;  // Zero keeps everything.
  Time ignored_ms = 0;
  double ignored_change = 0;
  uint32_t chunk_bytes = 0;
  Encoding encoding = Encoding::kCompressed;
  DuplicatePolicy on_duplicate = DuplicatePolicy::kBlock;
};

struct Rule {
  std::string destination;
  Aggregator aggregator = Aggregator::kSum;
  Buckets buckets;
  std::optional<Time> open_start;  // Of the newest bucket, which the destination does not have yet.
  Summary open;
};

// A rule holds only while each of its ends names the other. compaction.hpp explains why.
struct Links {
  std::string own_key;  // As the other ends know it.
  std::optional<std::string> source;
  std::vector<Rule> rules;
};

class Series final : public Box, public InChunks {
 public:
  using Chunks = ChunkVector<Shared<Chunk>>;

  explicit Series(const Options& own_options) : options(own_options) {}

  size_t size() const override { return sample_count_; }
  size_t memory_bytes() const override;
  // As in Redis, a copy has no rules.
  std::unique_ptr<Box> clone() const override;
  bool release_some() override;
  void compact(Relocator& relocator) override;

  // None is empty. They may hold samples that are past the retention period.
  const Chunks& chunks() const { return chunks_; }
  bool empty() const { return chunks_.empty(); }
  Sample last() const { return chunks_.back()->last(); }
  // Samples before this are past the retention period.
  Time earliest_kept() const {
    if (options.retention_ms == 0 || empty()) return 0;
    return last().time - std::min(last().time, options.retention_ms);
  }
  size_t kept_count() const;
  // The first chunk that does not end before this time, or else the number of chunks.
  size_t chunk_reaching(Time time) const;
  // Ranges include both ends.
  void read(Time from, Time to, Samples& out) const;
  // It leaves out samples that are past the retention period.
  std::optional<Sample> last_before(Time time) const;
  std::optional<Sample> first_from(Time time) const;

  // Replaces any sample of the same time.
  void put(Sample sample);
  size_t erase(Time from, Time to);
  // It begins after the last sample.
  void append_chunk(Shared<Chunk> chunk);

  const Labels& labels() const { return labels_; }
  void set_labels(Labels labels) {
    labels_ = std::move(labels);
    index_mark = 0;
  }

  Options options;
  std::unique_ptr<Links> links;
  // Lets the index of labels see at a glance that a change is of no interest to it.
  mutable uint64_t index_mark = 0;

 private:
  void append(Sample sample);
  void insert_chunk(size_t index, Shared<Chunk> chunk);
  void erase_chunks(size_t first, size_t end);
  // Puts `fresh` in place of a chunk's samples in this range. That leaves it at least one.
  void replace(size_t index, Time from, Time to, std::span<const Sample> fresh);

  Labels labels_;
  Chunks chunks_;
  size_t sample_count_ = 0;
  size_t chunk_memory_bytes_ = 0;
};

class SeriesKey : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(15);
  static constexpr bool kVanishesWhenEmpty = false;
  using ExtensionHandle::ExtensionHandle;

  const Series& series() const { return box<Series>(); }
  Series& change() { return change_box<Series>(); }
  Series& create(const Options& options) { return become(std::make_unique<Series>(options)); }
};

// Null unless there is an entry and it holds a series.
inline const Series* series_in(const Entry* entry) {
  return entry != nullptr && entry->type() == SeriesKey::kType ? &View<SeriesKey>(entry)->series() : nullptr;
}

}  // namespace rk::series
