// Every used byte is either data or transient. Transient memory is what the server needs only for a while:
// its buffers, old values that a snapshot or a reply has yet to read, and garbage. Only data counts against
// `maxmemory`, so nothing transient ever causes eviction or OOM. Each kind has a bound of its own instead.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace rk::memory {

enum class Transient : uint8_t {
  kBuffers,    // Requests, replies, and bytes on their way to a file or a replica.
  kOldValues,  // No key holds them any more, but a snapshot or a reply does.
  kGarbage,    // Waiting to be freed in slices.
};

// Only for the loop's thread. Use a TransientBytes where there is an object to keep it in.
inline constinit std::array<size_t, 3> transient_totals{};

inline size_t& transient_bytes(Transient kind) { return transient_totals[static_cast<size_t>(kind)]; }
inline size_t transient_bytes() { return transient_totals[0] + transient_totals[1] + transient_totals[2]; }

// Declares some used bytes to be transient, for as long as it lives.
class TransientBytes {
 public:
  explicit TransientBytes(Transient kind, size_t bytes = 0) : kind_(kind) { add(bytes); }
  TransientBytes(TransientBytes&& other) noexcept
      : kind_(other.kind_), bytes_(std::exchange(other.bytes_, 0)) {}
  ~TransientBytes() { set(0); }

  size_t get() const { return bytes_; }
  void set(size_t bytes) { transient_bytes(kind_) += bytes - std::exchange(bytes_, bytes); }
  void add(size_t bytes) { set(bytes_ + bytes); }
  // Stops at zero, since the count may have begun as an estimate.
  void subtract(size_t bytes) { set(bytes < bytes_ ? bytes_ - bytes : 0); }

 private:
  Transient kind_;
  size_t bytes_ = 0;
};

}  // namespace rk::memory
