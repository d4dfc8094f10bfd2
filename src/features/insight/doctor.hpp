// Turns the figures into findings. A false alarm costs more than a late one, so each rule also says which
// healthy traffic looks like its fault, and how the two are told apart.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/insight/census/family_census.hpp"
#include "features/insight/viewer.hpp"

namespace rk::insight {

struct Finding {
  std::string_view kind;
  std::string family;
  std::optional<std::string> key;
  std::optional<int> db;
  std::string problem;
  std::string advice;
};

// At most one finding of each kind for a family, and only about what the viewer may see.
std::vector<Finding> diagnose(Engine& engine, const FamilyCensus& census, const Viewer& viewer);

}  // namespace rk::insight
