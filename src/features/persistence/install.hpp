#pragma once

#include <string>

namespace rk {

class Engine;

// Snapshots, the AOF and their commands. No file is touched before Hooks::start, unless a command asks.
void install_persistence(Engine& engine);

// Loads an RDB file, an AOF file, or an AOF's folder or manifest into an engine that has not started, and
// changes no file. Gives a line that sums it up, or throws std::runtime_error with what is wrong and where.
std::string check_files(Engine& engine, const std::string& path);
// The same, but it cuts the files off before their first fault, and keeps the originals under other names.
// Gives lines that say what it did.
std::string repair_files(Engine& engine, const std::string& path);

}  // namespace rk
