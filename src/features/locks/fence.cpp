#include "features/locks/fence.hpp"

#include "redkite/base/numbers.hpp"

namespace rk {
namespace {

constexpr std::string_view kAuxName = "redkite-fence";

// One damaged token must not use up the counter. The bound cannot rest on the clock, which may be what is
// wrong. This is the year 2200, which leaves over 10^15 tokens that still fit a double.
constexpr int64_t kLargestBelievableToken = 7'258'118'400'000'000;

}  // namespace

Fence::Fence(Engine& engine)
    : clock_(engine.clock),
      on_save_(engine.feature<Durability>().save_aux,
               [this](RdbUse, rdb::AuxFields& fields) {
                 fields.emplace_back(kAuxName, NumberText(follows_others_ ? reading() : last_).view());
               }),
      on_aux_(engine.feature<Durability>().aux_loaded,
              [this](RdbUse, std::string_view name, std::string_view value) {
                if (name == kAuxName) raise_to(to_integer(value).value_or(0));
              }) {}

void Fence::keep_up_with(int64_t reading) {
  if (reading > kLargestBelievableToken) return;
  lead_us_ = std::max(lead_us_, reading - clock_.unix_us());
  follows_others_ = true;
}

void Fence::raise_to(int64_t token) {
  if (token <= kLargestBelievableToken) last_ = std::max(last_, token);
}

}  // namespace rk
