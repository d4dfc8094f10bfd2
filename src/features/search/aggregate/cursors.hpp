// The aggregations that clients are reading in batches. A cursor ends when it has been read to its end,
// deleted or left idle, or when its index goes. Its memory counts as data.
#pragma once

#include <map>

#include "features/search/aggregate/pipeline.hpp"
#include "features/search/catalog.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search::aggregate {

struct CursorOptions {
  size_t batch_size = 1000;
  int64_t idle_limit_ms = INT64_MAX;
};

struct Cursor {
  const Index* index;
  Pipeline pipeline;
  CursorOptions options;
  JsonForm form;
  int64_t timeout_ms;
  size_t bytes;
};

class Cursors {
 public:
  static constexpr size_t kMostBytes = size_t{1} << 30;  // Of all of them together.

  explicit Cursors(Engine& engine);

  Status check_room(const Index& index, size_t bytes) const;
  // Gives its ID, which is never zero.
  int64_t add(Cursor&& cursor);
  // Counts as a use. Null unless this index has such a cursor.
  Cursor* find(const Index& index, int64_t id);
  void remove(int64_t id);

 private:
  struct Kept {
    Kept(Cursors& owner, int64_t id, Cursor kept);

    Cursor cursor;
    Timer idle_timer;
  };

  size_t count_of(const Index& index) const;
  void remove_all_of(const Index& index);

  Engine& engine_;
  std::map<int64_t, Kept> by_id_;
  std::map<const Index*, size_t> counts_;
  size_t bytes_ = 0;
  decltype(Catalog::before_drop)::Subscription on_drop_;
  decltype(Catalog::count_cursors)::Subscription on_count_;
};

}  // namespace rk::search::aggregate
