// FT.HYBRID.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk::search {

class Profile;

// `profile` may be null.
Status run_hybrid(Call& call, std::string_view index_name, Args searches_and_options, Profile* profile);

}  // namespace rk::search
