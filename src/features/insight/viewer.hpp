// What ACL lets a client be shown. It lasts for one call.
#pragma once

#include <string_view>

#include "features/acl/user.hpp"

namespace rk::insight {

class Viewer {
 public:
  explicit Viewer(const Call& call);

  bool may_see_key(int db, std::string_view key) const { return user_.may_read_key(db, key); }
  // Only if the user may read every key that the family could hold, in every database.
  bool may_see_family(std::string_view name) const;

 private:
  const User& user_;
};

}  // namespace rk::insight
