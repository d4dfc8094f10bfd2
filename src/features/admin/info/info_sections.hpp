// The parts of INFO that are about the engine and the process. Features add theirs through Hooks::info.
#pragma once

#include "redkite/engine/engine.hpp"
#include "redkite/engine/info.hpp"

namespace rk {

// Gives a renderer every figure that it wants, the features' too.
void gather_info(Engine& engine, Info& info);

// In a session's state, this has INFO give its figures to `info` and answer only OK.
struct OwnInfoRenderer {
  Info* info = nullptr;
};

// Starts the sampling behind the `instantaneous_` figures.
void install_counters(Engine& engine);
// Starts to time compaction, and how long the data is over `maxmemory`.
void install_upkeep_times(Engine& engine);

// Each adds the sections that are wanted: server, memory and CPU; those that CONFIG RESETSTAT clears; and
// those on the keys and their upkeep.
void add_process_sections(Engine& engine, Info& info);
void add_counter_sections(Engine& engine, Info& info);
void add_key_sections(Engine& engine, Info& info);

}  // namespace rk
