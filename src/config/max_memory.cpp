#include "redkite/config/max_memory.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

int64_t machine_bytes() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

// The rest is for what `maxmemory` does not count: the program itself, and then buffers, the old values that
// a snapshot has yet to save, and the holes in pages.
int64_t safe_share_of(int64_t limit_bytes) {
  constexpr int64_t kProgramBytes = 24 << 20;
  return std::max((limit_bytes - kProgramBytes) / 4 * 3, limit_bytes / 4);
}

// What is left of "${SIZE}", "${SIZE}mb" or "${SHARE}%" if the variable is not set.
bool lacks_its_number(std::string_view text) {
  BytesOrPercent size;
  return text == "%" || (text.find_first_of("0123456789") == std::string_view::npos &&
                         !parse_value<BytesOrPercent>(text, {}, size));
}

}  // namespace

MaxMemory::MaxMemory(Settings* owner, std::string_view help)
    : AnySetting(owner, {.names = "maxmemory", .default_text = "auto", .flags = kRereads, .help = help}) {
  work_out_bytes();
}

void MaxMemory::set(int64_t bytes) {
  given_ = {.amount = bytes};
  work_out_bytes();
}

void MaxMemory::heed_cgroup(LimitFinder find_limit) {
  find_limit_ = std::move(find_limit);
  work_out_bytes();
}

void MaxMemory::work_out_bytes() {
  cgroup_bytes_ = find_limit_ ? find_limit_() : std::nullopt;
  if (cgroup_bytes_ >= machine_bytes()) cgroup_bytes_.reset();
  const int64_t usable_bytes = cgroup_bytes_.value_or(machine_bytes());
  bytes_ = given_ ? given_->bytes(usable_bytes) : safe_share_of(cgroup_bytes_.value_or(0));
  safe_bytes_ = bytes_ != 0 ? bytes_ : safe_share_of(usable_bytes);
}

std::optional<std::string> MaxMemory::explain() const {
  if (bytes_ == 0 || (given_ && !given_->is_percent)) return std::nullopt;
  return fmt::format("maxmemory is {} MB, which is {} of {} {} MB{}", bytes_ >> 20,
                     given_ ? print() : "a safe share",
                     cgroup_bytes_ ? "the cgroup's limit of" : "the machine's",
                     cgroup_bytes_.value_or(machine_bytes()) >> 20,
                     given_ ? "" : ". Set maxmemory to choose another size, or to 0 for no limit");
}

SettingError MaxMemory::parse(std::string_view text) {
  if (equals_ignoring_case(text, "auto") || lacks_its_number(text)) {
    given_.reset();
  } else {
    BytesOrPercent size;
    if (const SettingError error = parse_value<BytesOrPercent>(text, {}, size))
      return text.ends_with('%') ? *error : "argument must be a memory value";
    given_ = size;
  }
  work_out_bytes();
  return {};
}

std::string MaxMemory::print() const { return given_ ? print_value<BytesOrPercent>(*given_) : "auto"; }

}  // namespace rk
