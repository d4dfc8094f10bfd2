#include "features/scripting/install.hpp"

#include "features/admin/info/memory_report.hpp"
#include "features/scripting/functions.hpp"
#include "features/scripting/parts.hpp"
#include "features/scripting/script_cache.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

class ScriptingFigures {
 public:
  explicit ScriptingFigures(Engine& engine)
      : scripts_(engine.feature<lua::ScriptCache>()),
        functions_(engine.feature<lua::Functions>()),
        sources_(engine.feature<FunctionSources>()),
        on_info_(engine.hooks.info, [this](Info& info) { report(info); }),
        on_reset_(engine.hooks.reset_stats, [this] { scripts_.evictions = 0; }) {}

 private:
  void report(Info& info) {
    info.add_counter(Info::kStats, "evicted_scripts", scripts_.evictions);
    if (!info.wants(Info::kMemory)) return;
    const size_t script_heap = scripts_.sandbox_bytes();
    const size_t function_heap = functions_.sandbox_bytes();
    size_t library_bytes = 0;
    for (const auto& [name, source] : sources_.all()) library_bytes += source.size();
    for (const auto& [name, value] : std::initializer_list<std::pair<std::string_view, size_t>>{
             {"used_memory_lua", script_heap},
             {"used_memory_vm_eval", script_heap},
             {"used_memory_scripts_eval", scripts_.source_bytes()},
             {"number_of_cached_scripts", scripts_.size()},
             {"number_of_functions", functions_.function_count()},
             {"number_of_libraries", functions_.libraries().size()},
             {"used_memory_vm_functions", function_heap},
             {"used_memory_vm_total", script_heap + function_heap},
             {"used_memory_functions", library_bytes},
             {"used_memory_scripts", scripts_.source_bytes() + library_bytes}}) {
      info.add(Info::kMemory, name, value);
    }
    info.add(Info::kMemory, "used_memory_lua_human", human_bytes(script_heap));
    info.add(Info::kMemory, "used_memory_vm_total_human", human_bytes(script_heap + function_heap));
    info.add(Info::kMemory, "used_memory_scripts_human",
             human_bytes(scripts_.source_bytes() + library_bytes));
  }

  lua::ScriptCache& scripts_;
  lua::Functions& functions_;
  FunctionSources& sources_;
  Subscription<&Hooks::info> on_info_;
  Subscription<&Hooks::reset_stats> on_reset_;
};

}  // namespace

void install_scripting(Engine& engine) {
  lua::add_script_commands(engine.commands);
  lua::add_function_commands(engine.commands);
  engine.feature<ScriptingFigures>();
}

}  // namespace rk
