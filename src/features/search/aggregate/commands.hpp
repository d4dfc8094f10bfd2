// FT.AGGREGATE and FT.CURSOR.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk::search {

class Profile;

// `profile` may be null.
Status run_aggregate(Call& call, std::string_view index_name, Args query_and_options, Profile* profile);

}  // namespace rk::search
