// While one lives, the data in memory is not the server's whole data. Clients get LOADING, nothing expires or
// is evicted, and nothing is saved.
#pragma once

#include "features/persistence/durability.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class Loading {
 public:
  explicit Loading(Engine& engine);
  ~Loading();

 private:
  Engine& engine_;
  bool was_loading_;
  Subscription<&Guards::loading> on_admit_;
};

}  // namespace rk
