// Finds an owner's waiters on a lock without a pass over the whole line. A session is listed under the last
// lock that it waited for, until it is destroyed, so callers check that it waits there still.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "redkite/base/hash.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

class OwnerIndex {
 public:
  void list(Session& session, std::string_view key, std::string_view owner) {
    Listing& listing = session.state.get<Listing>(sessions_);
    listing.withdraw();
    listing.place = sessions_.emplace(code_for(key, owner), &session);
  }

  // In the order of their coming.
  void for_each_candidate(std::string_view key, std::string_view owner, auto visit) const {
    const auto [first, last] = sessions_.equal_range(code_for(key, owner));
    for (auto each = first; each != last; ++each) visit(*each->second);
  }

 private:
  using Sessions = std::multimap<uint64_t, Session*>;

  struct Listing {
    explicit Listing(Sessions& sessions) : sessions(sessions) {}
    Listing(const Listing&) = delete;
    ~Listing() { withdraw(); }

    void withdraw() {
      if (place) sessions.erase(*place);
      place.reset();
    }

    Sessions& sessions;
    std::optional<Sessions::iterator> place;
  };

  static uint64_t code_for(std::string_view key, std::string_view owner) {
    return 3 * hash_of(key) + hash_of(owner);
  }

  Sessions sessions_;
};

}  // namespace rk
