// The input is read as a manifest, whose files are never opened, and as an AOF. The engine has only the data
// commands, so that no input can reach a path, a socket or Lua.

#include <fstream>

#include <sys/mman.h>

#include "app/install.hpp"
#include "conversation/conversation.hpp"
#include "features/persistence/aof/manifest.hpp"
#include "features/persistence/install.hpp"
#include "fuzz/target.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/text.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk::test {
namespace {

struct DataEngine {
  DataEngine() {
    log::set_level(log::Level::kNothing);
    install_data_commands(engine);
  }

  FakeClock clock;
  Config config;
  Engine engine{config, clock};
};

// A few bytes of these rightly take gigabytes or seconds.
bool may_be_costly(std::string_view input) {
  const std::string text = lowercase(input);
  return std::ranges::any_of(std::array{"setrange", "setbit", "bitfield", "rand"},
                             [&](const char* name) { return text.find(name) != std::string::npos; });
}

void attempt(FunctionRef<void()> read) {
  try {
    read();
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace

void fuzz(std::string_view input) {
  static Engine& engine = (new DataEngine)->engine;
  static const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  if (may_be_costly(input)) return;
  std::ofstream(path, std::ios::binary) << input;
  attempt([] {
    for (const Path& file : Manifest::read(engine.feature<Disk>(), path).files_in("folder"))
      require(file.parent_path() == "folder", "a manifest names only files beside it");
  });
  attempt([] { check_files(engine, path); });
  while (garbage::collect_some()) {
  }
}

}  // namespace rk::test
