#pragma once

namespace rk {

class Engine;

// Locks, cache tickets, Bloom filters and rate limits: the commands that replace hand-made Lua scripts. Their
// data is ordinary hashes and strings, and their writes replicate as plain Redis commands.
void install_primitives(Engine& engine);

}  // namespace rk
