// Tables keep only the low 48 bits of an address. Linux gives a program no wider ones unless it asks, even on
// processors that have them. But a kernel can be built to, and an allocator can put a tag in the top byte.
#pragma once

namespace rk {

// Throws if a table could not hold this address.
void require_narrow_address(const void* address);
// The same for samples of this process's memory.
void require_narrow_addresses();

}  // namespace rk
