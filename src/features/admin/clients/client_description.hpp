#pragma once

#include <string>

namespace rk {

class Engine;
class Session;

// The session as CLIENT LIST shows it, with a final newline.
std::string client_line(Engine& engine, Session& session);

}  // namespace rk
