// FT.SEARCH, from its arguments to its reply.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk::search {

class Profile;

// `profile` may be null.
Status run_search(Call& call, std::string_view index_name, Args query_and_options, Profile* profile);

}  // namespace rk::search
