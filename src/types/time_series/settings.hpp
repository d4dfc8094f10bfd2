// What a new series gets unless its command says otherwise.
#pragma once

#include "redkite/config/own_settings.hpp"
#include "types/time_series/series.hpp"

namespace rk::series {

struct ChunkBytes {
  using Value = int64_t;
};
struct Tolerance {  // Not negative.
  using Value = double;
};

// Rules for each series that TS.ADD, TS.INCRBY or TS.DECRBY creates.
struct DefaultRules {
  struct One {
    Aggregator aggregator;
    Buckets buckets;
    Time retention_ms;
  };

  std::vector<One> all;
  std::string written;
};

inline constexpr std::string_view kPolicyNames = "block last first min max sum";
inline constexpr std::string_view kEncodingNames = "uncompressed compressed";
inline constexpr std::string_view kBadChunkSize =
    "TSDB: CHUNK_SIZE value must be a multiple of 8 in the range [48 .. 1048576]";

std::string_view name_of(DuplicatePolicy policy);
std::string_view name_of(Encoding encoding);

inline bool is_chunk_size(int64_t bytes) {
  return bytes >= Options::kFewestChunkBytes && bytes <= Options::kMostChunkBytes && bytes % 8 == 0;
}

}  // namespace rk::series

namespace rk {

template <>
SettingError parse_value<series::ChunkBytes>(std::string_view text, const Domain& domain, int64_t& value);
template <>
std::string print_value<series::ChunkBytes>(const int64_t& value);
template <>
SettingError parse_value<series::Tolerance>(std::string_view text, const Domain& domain, double& value);
template <>
std::string print_value<series::Tolerance>(const double& value);
template <>
SettingError parse_value<series::DefaultRules>(std::string_view text, const Domain& domain,
                                               series::DefaultRules& value);
template <>
std::string print_value<series::DefaultRules>(const series::DefaultRules& value);

}  // namespace rk

namespace rk::series {

struct SeriesSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  Options defaults() const {
    return {static_cast<Time>(*retention_ms),
            static_cast<Time>(*ignored_ms),
            *ignored_change,
            static_cast<uint32_t>(*chunk_bytes),
            *encoding,
            *on_duplicate};
  }

  Setting<int64_t> retention_ms{owner, "ts-retention-policy", "0", kLive,
                                "How many milliseconds of samples a new time series keeps; 0 means all."};
  Setting<DuplicatePolicy> on_duplicate{owner,
                                        "ts-duplicate-policy",
                                        "block",
                                        kLive,
                                        "What a new time series does with a second sample for one time.",
                                        one_of(kPolicyNames)};
  Setting<Encoding> encoding{owner,
                             "ts-encoding",
                             "compressed",
                             kLive,
                             "How a new time series stores its samples.",
                             one_of(kEncodingNames)};
  Setting<ChunkBytes> chunk_bytes{owner, "ts-chunk-size-bytes", "4096", kLive,
                                  "Most bytes in a chunk of a new time series."};
  Setting<int64_t> ignored_ms{owner, "ts-ignore-max-time-diff", "0", kLive,
                              "The first argument of `IGNORE` for a new time series."};
  Setting<Tolerance> ignored_change{owner, "ts-ignore-max-val-diff", "0", kLive,
                                    "The second argument of `IGNORE` for a new time series."};
  Setting<DefaultRules> rules{owner, "ts-compaction-policy", "", kLive,
                              "Compaction rules for each time series that is created by adding a sample."};
  Setting<int64_t> threads{owner, "ts-num-threads", "3", kNoEffect, ""};
  Setting<std::string> cluster_protocol{owner, "ts-libmr-protocol", "INTERNAL", kNoEffect, ""};
};

}  // namespace rk::series
