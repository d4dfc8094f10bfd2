// What FT.PROFILE measures.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "features/search/match/matcher.hpp"
#include "redkite/base/time.hpp"

namespace rk {
class Reply;
}

namespace rk::search {

class Profile {
 public:
  // With kLimited, the words that a prefix stands for are only counted.
  enum class Detail : uint8_t { kFull, kLimited };

  // What a matcher is, in Redis's words.
  struct Label {
    std::string_view type;
    std::string term;
    std::string query_type;  // Of a union.
  };

  Profile(const Clock& clock, Detail detail);

  // Gives a matcher that does the same, and counts its calls and time. Its parts are those that were given
  // here since `first_part` was taken from `watched_count`.
  std::unique_ptr<Matcher> watch(std::unique_ptr<Matcher> matcher, Label label, size_t first_part);
  // For a search that needed no matcher, and has taken the time since parsing ended.
  void add_finished(Label label, size_t match_count, size_t first_part);
  size_t watched_count() const { return roots_.size(); }
  void forget_since(size_t count) { roots_.resize(count); }

  // Each of these two accounts for the time since the last call of either.
  void end_parsing();
  void add_step(std::string_view name, size_t rows);
  void warn(std::string_view warning) { warnings_.emplace_back(warning); }

  // A command calls the first once it is sure not to fail, and then writes its own reply. FT.PROFILE calls
  // the second, which does nothing if the command never got so far.
  void begin_reply(Reply& reply);
  void end_reply(Reply& reply) const;

 private:
  struct Watched {
    Label label;
    size_t estimate;
    std::vector<const Watched*> parts;
    uint64_t calls = 0;
    int64_t duration_ns = 0;
  };
  struct Step {
    std::string name;
    size_t rows;
    int64_t duration_ns;
  };
  class Watcher;

  Watched& add_watched(Label label, size_t estimate, size_t first_part);
  int64_t lap_ns();
  void reply_shard(Reply& reply) const;
  void reply_watched(Reply& reply, const Watched& watched) const;

  const Clock& clock_;
  Detail detail_;
  int64_t started_at_ns_;
  int64_t lap_start_ns_;
  int64_t parsing_ns_ = 0;
  bool has_begun_reply_ = false;
  std::deque<Watched> watched_;
  std::vector<const Watched*> roots_;
  std::vector<Step> steps_;
  std::vector<std::string> warnings_;
};

}  // namespace rk::search
