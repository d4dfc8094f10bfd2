// /metrics. A scrape runs INFO, and those of a few other commands that its user may run.
#pragma once

#include "features/console/routes.hpp"

namespace rk::console {

Job scrape(const Visit& visit);

}  // namespace rk::console
