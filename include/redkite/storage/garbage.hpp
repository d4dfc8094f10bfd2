// Freeing millions of blocks at once would stall the loop, so big things queue here and go a slice at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace rk {

class Garbage {
 public:
  virtual ~Garbage() = default;

  // Frees up to a few thousand blocks. Returns whether what is left is quick to destroy; until then, this and
  // the destructor are the only things that will be called.
  virtual bool release_some() = 0;
};

namespace garbage {

// `objects` is what INFO counts it as. Its `bytes`, where the caller knows them, are transient from now on.
void add(std::unique_ptr<Garbage> item, size_t objects = 1, size_t bytes = 0);
// Returns whether more is waiting.
bool collect_some();
// Collects as much as memory has grown since the queue began to fill, so that writes cannot outrun it.
void keep_pace();

size_t pending_objects();
uint64_t collected_objects();

}  // namespace garbage
}  // namespace rk
