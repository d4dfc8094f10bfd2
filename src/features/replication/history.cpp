#include "features/replication/history.hpp"

#include <utility>

#include "redkite/base/random.hpp"

namespace rk {

std::string History::new_id() { return secure_random_hex(kIdLength); }

bool History::can_continue(std::string_view id, int64_t offset) const {
  const bool same_stream = id == id_ || (id == previous_id_ && offset <= previous_end_);
  return kept_ && same_stream && offset >= backlog.begin() && offset <= backlog.end();
}

void History::restart(std::string id, int64_t offset) {
  kept_ = true;
  id_ = std::move(id);
  previous_id_.assign(kIdLength, '0');
  previous_end_ = -1;
  backlog = BlockQueue(offset);
  selected_db = 0;
}

void History::rename(std::string id) {
  previous_id_ = std::exchange(id_, std::move(id));
  previous_end_ = offset();
}

void History::forget() {
  restart(new_id(), offset());
  kept_ = false;
}

}  // namespace rk
