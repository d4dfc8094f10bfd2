#include "features/insight/viewer.hpp"

#include <algorithm>

#include "features/acl/users.hpp"
#include "redkite/base/random.hpp"
#include "redkite/engine/call.hpp"

namespace rk::insight {
namespace {

std::string fill_in(std::string_view family, std::string_view filling) {
  std::string key;
  for (const char c : family) key += c == '*' ? filling : std::string_view(&c, 1);
  return key;
}

}  // namespace

Viewer::Viewer(const Call& call) : user_(call.engine().feature<Users>().of(call.session())) {}

// A pattern that allows nothing, a star and random bytes alike in a place must have a star of its own there.
bool Viewer::may_see_family(std::string_view name) const {
  static const std::string kUnforeseeable = secure_random_bytes(32);
  return std::ranges::any_of(user_.selectors(), [&](const Selector& selector) {
    const auto allows = [&](std::string_view filling) {
      return selector.allows_key(fill_in(name, filling), use::kAccesses);
    };
    return selector.databases().allows_all() &&
           (selector.reads_all_keys() || (allows("") && allows("*") && allows(kUnforeseeable)));
  });
}

}  // namespace rk::insight
