// What the commands of Redis's `bf` module share.
#pragma once

#include "redkite/engine/call.hpp"
#include "types/common/replayed.hpp"
#include "types/common/reservation.hpp"
#include "types/sketch/sketch.hpp"

namespace rk {

inline constexpr Module kSketchModule{"bf", 80800};

// The module's flag `fast` and its ACL category @fast do not go together.
inline constexpr Command::Extras kInFast{.categories = category::kFast};
inline constexpr Command::Extras kNotInFast{.not_in = category::kFast};

inline constexpr Error kNoSuchFilter{"ERR not found"};
inline constexpr Error kFilterExists{"ERR item exists"};
inline constexpr Error kUnknownFilterOption{"Unknown argument received"};

template <Value T>
Result<View<T>> read_existing(Call& call, std::string_view key, const Error& if_absent) {
  View<T> view = RK_TRY(call.read<T>(key));
  if (!view.exists()) return if_absent;
  return view;
}

// The module publishes no events.
template <Value T>
Result<Edit<T>> edit_existing(Call& call, const Error& if_absent) {
  Edit<T> edit = RK_TRY(call.edit<T>(call.arg(1), event::kNone));
  if (!edit.exists()) return if_absent;
  return edit;
}

// Replays a command that ends with `items`, but only as far as it got: a replica might have gone further.
void replay_first_items(Call& call, Argv items, size_t count);

struct TitledNumber {
  std::string_view title;
  std::optional<int64_t> value;
};
Ok reply_with_figures(Reply& reply, std::span<const TitledNumber> figures);

// SCANDUMP and LOADCHUNK see a filter's runs as one series of bytes. A cursor is 1 + a place in that series.
// This gives the rest of the run in which a cursor lies.
std::optional<Sketch::Run> run_from(std::span<const Sketch::Run> runs, int64_t cursor);
Ok reply_with_chunk(Reply& reply, const Sketch& filter, Sketch::Run run, int64_t cursor);

}  // namespace rk
