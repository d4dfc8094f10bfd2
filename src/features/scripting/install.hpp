#pragma once

namespace rk {

class Engine;

// Lua: EVAL, SCRIPT, FUNCTION and FCALL.
void install_scripting(Engine& engine);

}  // namespace rk
