#include "features/cluster/routing/slot_meter.hpp"

#include "redkite/base/text.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

template <>
SettingError parse_value<cluster::SlotFigures>(std::string_view text, const Domain& /*domain*/,
                                               cluster::SlotFigures& value) {
  constexpr const char* kUnknown = "argument(s) must be one of the following: no, yes, cpu, net, mem";
  if (text.empty()) return kUnknown;
  cluster::SlotFigures figures;
  for (const std::string_view word : split_at(text, " ")) {
    const auto is = [word](std::string_view name) { return equals_ignoring_case(word, name); };
    if (!is("no") && !is("yes") && !is("cpu") && !is("net") && !is("mem")) return kUnknown;
    figures.cpu |= is("yes") || is("cpu");
    figures.network |= is("yes") || is("net");
    figures.memory |= is("yes") || is("mem");
  }
  value = figures;
  return {};
}

template <>
std::string print_value<cluster::SlotFigures>(const cluster::SlotFigures& value) {
  if (value.cpu && value.network && value.memory) return "yes";
  std::string text;
  if (value.cpu) append_word(text, "cpu");
  if (value.network) append_word(text, "net");
  if (value.memory) append_word(text, "mem");
  return text.empty() ? "no" : text;
}

}  // namespace rk

namespace rk::cluster {
namespace {

// As RESP, in which a header is a sign, a number and a line end.
size_t request_bytes(Argv words) {
  const auto header_bytes = [](size_t number) { return NumberText(number).view().size() + 3; };
  size_t bytes = header_bytes(words.size());
  for (const std::string_view word : words) bytes += header_bytes(word.size()) + word.size() + 2;
  return bytes;
}

// A large reply may leave before its command has ended.
uint64_t output_so_far(const Session& session) { return session.bytes_out + session.output.size(); }

}  // namespace

SlotMeter::SlotMeter(Engine& engine)
    : engine_(engine),
      on_begin_(engine.hooks.before_run, [this](const Call& call) { begin(call); }),
      on_end_(engine.hooks.after_run, [this](const Call& call, const Status&) { end(call); }),
      on_reset_(engine.hooks.reset_stats, [this] { start_afresh(); }),
      on_departure_(engine.feature<Departures>().slots_left, [this](const SlotSet& slots) {
        if (uses_.empty()) return;
        for (const int slot : slots.list()) uses_[slot] = {};
      }) {
  engine.config.of<SlotMeterSettings>().figures.on_change([this] { start_afresh(); });
  start_afresh();
}

void SlotMeter::start_afresh() {
  const SlotFigures figures = *engine_.config.of<SlotMeterSettings>().figures;
  const bool counts = figures.cpu || figures.network;
  uses_ = std::vector<Use>(counts ? kHashSlotCount : 0);
  running_ = {};
  on_begin_.listen(counts);
  on_end_.listen(counts);
}

// What a transaction or script runs is part of its own figures.
void SlotMeter::begin(const Call& call) {
  if (running_.call != nullptr) return;
  const Session& session = call.session();
  const auto slot = reach_of({session, call.command(), call.argv()}).slot;
  if (!slot) return;
  running_ = {&call, *slot, engine_.clock.steady_ns(), output_so_far(session)};
  uint64_t& bytes_in = uses_[*slot].bytes_in;
  if (call.origin() != Origin::kRetry) bytes_in += request_bytes(call.argv());
  if ((call.command().flags & kRunsQueue) == 0) return;
  std::vector<std::string_view> words;
  session.transaction.for_each(words, [&](const Command&, Argv argv) { bytes_in += request_bytes(argv); });
}

void SlotMeter::end(const Call& call) {
  if (running_.call != &call) return;
  Use& use = uses_[running_.slot];
  use.cpu_ns += engine_.clock.steady_ns() - running_.started_ns;
  // Closing a client drops its output.
  use.bytes_out += std::max(output_so_far(call.session()), running_.output_before) - running_.output_before;
  running_ = {};
}

}  // namespace rk::cluster
