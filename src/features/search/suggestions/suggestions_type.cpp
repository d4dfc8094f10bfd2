#include <cmath>

#include "features/search/suggestions/suggestions.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "types/common/module_type.hpp"

namespace rk::search {
namespace {

// Version 1 added payloads, and version 2 a count of documents that suggestions do not use.
constexpr rdb::ModuleId kSuggestionsId{"trietype0", 2};

void save_suggestion(rdb::ModuleOutput& out, const Word& word) {
  out.terminated_string(word.text());
  out.float64(word.score);
  out.terminated_string(word.payload());
  out.number(0);
}

class SlicedSuggestions final : public rdb::SlicedValue {
 public:
  explicit SlicedSuggestions(const WordList& words) : words_(words.lend()), left_(words.size()) {}

  bool write_some(rdb::Output& out) override {
    rdb::ModuleOutput items(out);
    if (!has_begun_) {
      items.begin(kSuggestionsId);
      items.number(left_);
      has_begun_ = true;
    }
    for (size_t bytes = 0; left_ > 0 && bytes < Frozen::kSliceBytes; --left_) {
      const Word& word = words_.next();
      save_suggestion(items, word);
      bytes += word.memory_bytes();
    }
    if (left_ == 0) items.end();
    return left_ > 0;
  }

 private:
  WordList::Words::Lent words_;
  size_t left_;
  bool has_begun_ = false;
};

class SuggestionsType final : public ModuleType<Suggestions> {
 public:
  SuggestionsType() : ModuleType(kSuggestionsId) {}

  void save_items(rdb::ModuleOutput& out, const Suggestions& suggestions) const override {
    out.number(suggestions.size());
    for (const Word& word : suggestions.words()) save_suggestion(out, word);
  }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code /*code*/, const Entry& entry) const override {
    return std::make_unique<SlicedSuggestions>(View<Suggestions>(&entry)->words());
  }

  void load_items(rdb::ModuleInput& in, Suggestions& suggestions) const override {
    for (size_t left = in.count(); left > 0; --left) {
      const std::string_view text = in.terminated_string();
      const auto score = static_cast<float>(in.float64());
      const std::string_view payload = in.version() >= 1 ? in.terminated_string() : "";
      if (in.version() >= 2) in.number();
      // Redis can save a text that it has cut off at a zero byte, or a sum of opposite infinities.
      if (Word::can_be(text)) suggestions.set({text, std::isnan(score) ? 0 : score, payload});
    }
  }
};

}  // namespace

void install_suggestions(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SuggestionsType>());
  add_suggestion_commands(engine);
}

}  // namespace rk::search
