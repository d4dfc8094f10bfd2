#include "features/scripting/script_flags.hpp"

#include <algorithm>
#include <span>

#include "redkite/base/text.hpp"
#include "redkite/engine/command.hpp"

namespace rk::lua {

bool ScriptFlags::add(std::string_view name) {
  const size_t index = std::ranges::find(kNames, name) - kNames.begin();
  if (index == kNames.size()) return false;
  has.set(index);
  return true;
}

uint32_t ScriptFlags::apply_to(uint32_t row_flags) const {
  if (!declared) return row_flags & ~kWhileStale;
  uint32_t flags = row_flags & ~(kWhileStale | kMayReplicate);
  if (has[kAllowStale]) flags |= kWhileStale;
  if (!has[kNoWrites]) flags |= has[kAllowOom] ? kWrite : kWrite | kGrows;
  return flags;
}

Result<ScriptFlags> parse_shebang(std::string_view source) {
  constexpr std::string_view kOption = "flags=";
  if (!source.starts_with("#!")) return ScriptFlags{};
  const size_t line_end = source.find('\n');
  if (line_end == std::string_view::npos) return fail("ERR Invalid script shebang");
  const auto words = split_words(source.substr(0, line_end));
  if (!words) return fail("ERR Invalid engine in script shebang");
  if (words->front() != "#!lua") return fail("ERR Unexpected engine in script shebang: {}", words->front());

  ScriptFlags flags{.declared = true};
  for (const std::string_view word : std::span(*words).subspan(1)) {
    if (!word.starts_with(kOption)) return fail("ERR Unknown lua shebang option: {}", word);
    for (std::string_view rest = word.substr(kOption.size()); !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(','));
      if (!flags.add(name)) return fail("ERR Unexpected flag in script shebang: {}", name);
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
  }
  return flags;
}

std::string_view without_shebang(std::string_view source) {
  return source.starts_with("#!") ? source.substr(source.find('\n')) : source;
}

}  // namespace rk::lua
