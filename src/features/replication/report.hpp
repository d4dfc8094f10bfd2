// What INFO, ROLE and CLIENT LIST say about replication. Sentinel steers by these words.
#pragma once

#include "redkite/base/status.hpp"

namespace rk {

class Call;
class Engine;

void install_replication_report(Engine& engine);
Status role(Call& call);

}  // namespace rk
