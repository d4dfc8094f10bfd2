#include "features/persistence/function_sources.hpp"

#include "redkite/base/text.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

std::optional<std::string> FunctionSources::name_in(std::string_view source) {
  constexpr std::string_view kPrefix = "name=";
  const auto words = split_words(source.substr(0, source.find('\n')));
  if (!source.starts_with("#!") || !words) return std::nullopt;
  for (const std::string& word : *words) {
    if (lowercase(word).starts_with(kPrefix)) return word.substr(kPrefix.size());
  }
  return std::nullopt;
}

std::vector<std::string> FunctionSources::texts() const {
  std::vector<std::string> texts;
  texts.reserve(libraries_.size());
  for (const auto& [name, source] : libraries_) texts.push_back(source);
  return texts;
}

void FunctionSources::put(std::string name, std::string source) {
  libraries_.insert_or_assign(std::move(name), std::move(source));
  engine_.keyspace.count_changes(1);
}

void FunctionSources::erase(std::string_view name) {
  libraries_.erase(std::string(name));
  engine_.keyspace.count_changes(1);
}

void FunctionSources::clear() {
  libraries_.clear();
  engine_.keyspace.count_changes(1);
}

void FunctionSources::replace_all(Libraries libraries) {
  libraries_ = std::move(libraries);
  replaced();
}

}  // namespace rk
