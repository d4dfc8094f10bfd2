// The records in which Redis and Valkey have kept hashes. We write only kHash and kTimedHash.
#pragma once

#include "redkite/rdb/value_reader.hpp"

namespace rk::hash_format {

inline constexpr rdb::Code kHash{4};
inline constexpr rdb::Code kZipmap{9};
inline constexpr rdb::Code kZiplist{13};
inline constexpr rdb::Code kListpack{16};

// With fields' deadlines. The early ones come from the release candidates of Redis 7.4.
inline constexpr rdb::Code kTimedHashOfValkey{22};
inline constexpr rdb::Code kEarlyTimedHash{22};
inline constexpr rdb::Code kEarlyTimedListpack{23};
inline constexpr rdb::Code kTimedHash{24};
inline constexpr rdb::Code kTimedListpack{25};
inline constexpr int kTimedHashVersion = 12;

// Redis 8.10 keeps the names apart from the values, as a template that many hashes share. A payload holds its
// own template; in a file, a value gives the number of one that came earlier.
inline constexpr rdb::Code kTemplateAndListpack{29};
inline constexpr rdb::Code kListpackByTemplate{30};
inline constexpr rdb::Code kTemplateAndValues{31};
inline constexpr rdb::Code kValuesByTemplate{32};

// As ValueFormat::load.
Entry* load_hash(rdb::ValueReader& reader, rdb::Input& in, rdb::Code code);

}  // namespace rk::hash_format
