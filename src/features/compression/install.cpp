// Switches compression on, and reports what it saves.

#include "features/admin/info/memory_report.hpp"
#include "features/compression/compression.hpp"
#include "features/compression/stress.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"

namespace rk::compression {
namespace {

constexpr Info::Section kCompressionSection{"Compression"};

class Report {
 public:
  explicit Report(Engine& engine)
      : compressor_(engine.feature<Compression>().compressor()),
        on_info_(engine.hooks.info, [this](Info& info) { add_to(info); }),
        on_memory_stats_(engine.hooks.memory_stats, add_memory_stats),
        on_reset_(engine.hooks.reset_stats, [this] {
          compressor_.stats = {};
          compressor_.trainer.stats = {};
        }) {}

 private:
  // After paying for dictionaries, samples and working memory, so it can be below zero.
  static int64_t saved_bytes() {
    const Codec::Totals& totals = Codec::totals_of_all();
    return static_cast<int64_t>(totals.plain_bytes - totals.stored_bytes - zstd::CountedBytes::total());
  }

  static void add_memory_stats(FunctionRef<void(std::string_view, int64_t)> add) {
    add("compression.values", static_cast<int64_t>(Codec::totals_of_all().values));
    add("compression.dictionaries.bytes", static_cast<int64_t>(Dictionary::census().memory_bytes));
    add("compression.saved.bytes", saved_bytes());
    add("total.uncompressed", static_cast<int64_t>(memory::used_bytes()) + saved_bytes());
  }

  void add_to(Info& info) const {
    const size_t uncompressed_bytes = memory::used_bytes() + saved_bytes();
    info.add(Info::kMemory, "used_memory_uncompressed", uncompressed_bytes);
    info.add(Info::kMemory, "used_memory_uncompressed_human", human_bytes(uncompressed_bytes));

    const Codec::Totals& totals = Codec::totals_of_all();
    const Sizes sizes{.plain = totals.plain_bytes, .encoded = totals.stored_bytes};
    const Dictionary::Census dictionaries = Dictionary::census();
    info.add(kCompressionSection, "compressed_values", totals.values);
    info.add(kCompressionSection, "compressed_bytes", totals.stored_bytes);
    info.add(kCompressionSection, "compressed_plain_bytes", totals.plain_bytes);
    info.add(kCompressionSection, "compression_ratio", 1 / sizes.share());
    info.add(kCompressionSection, "compression_saved_bytes", saved_bytes());
    info.add(kCompressionSection, "compression_dictionaries", dictionaries.trained);
    info.add(kCompressionSection, "compression_dictionary_bytes", dictionaries.memory_bytes);
    info.add_counter(kCompressionSection, "total_compressions", compressor_.stats.compressions);
    info.add_counter(kCompressionSection, "total_expansions", compressor_.stats.expansions);
    info.add_counter(kCompressionSection, "total_dictionaries_adopted", compressor_.trainer.stats.adopted);
    info.add_counter(kCompressionSection, "total_dictionaries_dropped", compressor_.trainer.stats.dropped);
  }

  Compressor& compressor_;
  Subscription<&Hooks::info> on_info_;
  Subscription<&Hooks::memory_stats> on_memory_stats_;
  Subscription<&Hooks::reset_stats> on_reset_;
};

}  // namespace
}  // namespace rk::compression

namespace rk {

void install_compression(Engine& engine) {
  engine.feature<compression::Report>();
  if (*engine.config.of<compression::CompressionSettings>().stress) engine.feature<compression::Stress>();
}

}  // namespace rk
