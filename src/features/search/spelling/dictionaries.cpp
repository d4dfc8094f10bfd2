#include "features/search/spelling/dictionaries.hpp"

#include "redkite/rdb/module.hpp"

namespace rk::search {
namespace {

// The format has a score for each word, which nothing uses.
constexpr float kScoreOfAnyWord = 1;

class DictionariesFormat final : public rdb::AuxFormat {
 public:
  explicit DictionariesFormat(SpellingDictionaries& dictionaries)
      : AuxFormat({"scdtype00", 1}, rdb::AuxPlace::kAfterKeys), dictionaries_(dictionaries) {}

  void save(rdb::ModuleOutput& out) const override {
    if (dictionaries_.lists().empty()) return;
    out.number(dictionaries_.lists().size());
    for (const auto& [name, words] : dictionaries_.lists()) {
      out.terminated_string(name);
      out.number(words->size());
      for (const Word& word : *words) {
        out.terminated_string(word.text());
        out.float64(word.score);
      }
    }
  }

  std::function<void()> load(rdb::ModuleInput& in) const override {
    auto lists = std::make_shared<SpellingDictionaries::Lists>();
    for (size_t lists_left = in.count(); lists_left > 0; --lists_left) {
      const std::string name(in.terminated_string());
      auto words = std::make_unique<WordList>();
      for (size_t words_left = in.count(); words_left > 0; --words_left) {
        const std::string_view text = in.terminated_string();
        in.float64();
        if (Word::can_be(text)) words->set({text, kScoreOfAnyWord, ""});
      }
      if (words->size() > 0) (*lists)[name] = std::move(words);
    }
    return [this, lists] { dictionaries_.replace_all(std::move(*lists)); };
  }

 private:
  SpellingDictionaries& dictionaries_;
};

}  // namespace

SpellingDictionaries::SpellingDictionaries(Engine& engine)
    : on_flush_(engine.keyspace.signals.before_flush, [this](int /*db*/) { replace_all({}); }) {}

const WordList* SpellingDictionaries::find(std::string_view name) const {
  const auto found = lists_.find(name);
  return found == lists_.end() ? nullptr : found->second.get();
}

size_t SpellingDictionaries::add(std::string_view name, Argv words) {
  if (std::ranges::none_of(words, Word::can_be)) return 0;
  std::unique_ptr<WordList>& list = lists_[std::string(name)];
  if (!list) list = std::make_unique<WordList>();
  const size_t before = list->size();
  for (const std::string_view word : words) {
    if (Word::can_be(word)) list->set({word, kScoreOfAnyWord, ""});
  }
  return list->size() - before;
}

size_t SpellingDictionaries::erase(std::string_view name, Argv words) {
  const auto found = lists_.find(name);
  if (found == lists_.end()) return 0;
  size_t erased = 0;
  for (const std::string_view word : words) erased += found->second->erase(word) ? 1 : 0;
  if (found->second->size() == 0) lists_.erase(found);
  return erased;
}

void SpellingDictionaries::replace_all(Lists lists) {
  for (auto& [name, words] : lists_) Box::discard(words.release());
  lists_ = std::move(lists);
}

void install_spelling(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<DictionariesFormat>(engine.feature<SpellingDictionaries>()));
  add_dictionary_commands(engine);
  add_spellcheck_command(engine);
}

}  // namespace rk::search
