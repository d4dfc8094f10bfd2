// The CRC-64 (Jones) that ends files and payloads.
#pragma once

#include <cstdint>
#include <string_view>

namespace rk::rdb {

// `crc` is that of the bytes before these.
uint64_t checksum(std::string_view bytes, uint64_t crc = 0);

// What the checksum becomes if `old_bytes`, with `bytes_after` behind them, turn into `new_bytes`.
uint64_t revise_checksum(uint64_t crc, std::string_view old_bytes, std::string_view new_bytes,
                         uint64_t bytes_after);

}  // namespace rk::rdb
