#include "types/sketch/commands.hpp"

namespace rk {

void replay_first_items(Call& call, Argv items, size_t count) {
  if (count == items.size()) return call.replay_as_typed();
  if (call.wants_replay() && count > 0)
    call.replay_words(call.argv().first(call.arg_count() - items.size() + count));
}

Ok reply_with_figures(Reply& reply, std::span<const TitledNumber> figures) {
  reply.map(figures.size());
  for (const TitledNumber& figure : figures) reply.titled(figure.title, figure.value);
  return kOk;
}

std::optional<Sketch::Run> run_from(std::span<const Sketch::Run> runs, int64_t cursor) {
  if (cursor < 1) return std::nullopt;
  size_t skipped = cursor - 1;
  for (const Sketch::Run& run : runs) {
    if (skipped < run.size) return Sketch::Run{run.at + skipped, run.size - skipped};
    skipped -= run.size;
  }
  return std::nullopt;
}

Ok reply_with_chunk(Reply& reply, const Sketch& filter, Sketch::Run run, int64_t cursor) {
  constexpr size_t kMostChunkBytes = size_t{16} << 20;
  const std::string_view chunk = filter.view().substr(run.at, std::min(run.size, kMostChunkBytes));
  return reply.array_of(cursor + chunk.size(), chunk);
}

}  // namespace rk
