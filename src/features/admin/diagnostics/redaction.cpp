#include "features/admin/diagnostics/redaction.hpp"

#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

std::vector<std::string_view> redacted_words(const Call& call) {
  std::vector<std::string_view> shown(call.argv().begin(), call.argv().end());
  const Command* command = &call.command();
  size_t start = 0;
  while (const size_t inner = command->extras.inner_command) {
    start += inner;
    command = start < shown.size() ? call.engine().commands.resolve(call.args_from(start)) : nullptr;
    if (command == nullptr) return shown;
  }
  if (command->extras.is_secret == nullptr) return shown;
  for (size_t index = start; index < shown.size(); ++index) {
    if (command->extras.is_secret(call.config(), call.args_from(start), index - start))
      shown[index] = "(redacted)";
  }
  return shown;
}

}  // namespace rk
