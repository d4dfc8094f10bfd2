#include "server/net/lone_requests.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/memory.hpp"
#include "server/net/connection.hpp"

namespace rk {

void LoneRequests::run_soon(Connection& connection, std::string_view bytes) {
  RK_DCHECK(count_ < ring_.size() && connection.session().input.empty());
  const std::optional<std::string_view> key = likely_key_of(bytes);
  if (!key && count_ == 0) return connection.run_received(bytes);

  Request& request = at(count_++);
  request.connection = &connection;
  if (!key) {
    // It joins the queue all the same, so that a long command ahead of it can serve it meanwhile.
    connection.session().input.append(bytes);
    request.size = 0;
    return run_all();
  }
  request.size = bytes.copy(request.bytes.data(), kMostBytes);
  request.db = connection.session().db;
  request.key_hash = hash_of(*key);
  keyspace_.prefetcher(request.db).fetch_bucket(request.key_hash);
  if (count_ >= 2) fetch_entry(at(count_ - 2));
  if (count_ == ring_.size()) run_first();
}

// Nothing unless the bytes are one short request. The word after its name is nearly always a key, and a wrong
// guess costs next to nothing.
std::optional<std::string_view> LoneRequests::likely_key_of(std::string_view bytes) {
  if (bytes.size() > kMostBytes) return std::nullopt;
  parser_.clear();
  ParseProgress progress;
  const size_t size = parser_.parse(bytes, {.max_bulk_bytes = kMostBytes}, progress).size;
  if (size != bytes.size() || parser_.words().size() < 2) return std::nullopt;
  return parser_.words()[1];
}

// Its size is not known until it has arrived, so this fetches as much as the average entry has.
void LoneRequests::fetch_entry(const Request& request) const {
  constexpr size_t kLineBytes = 64;
  constexpr size_t kMostBytesFetched = 4096;
  const Entry* entry = keyspace_.prefetcher(request.db).likely_entry(request.key_hash);
  if (entry == nullptr) return;
  const size_t average_bytes = memory::entries.live_bytes() / keyspace_.total_key_count();
  for (size_t offset = 0; offset < std::min(average_bytes, kMostBytesFetched) + kLineBytes;
       offset += kLineBytes)
    prefetch_line(reinterpret_cast<const char*>(entry) + offset);
}

void LoneRequests::run_all() {
  while (count_ > 0) run_first();
}

void LoneRequests::run_first() {
  const Request& request = at(0);
  first_ = (first_ + 1) % ring_.size();
  --count_;
  request.connection->run_received({request.bytes.data(), request.size});
}

}  // namespace rk
