// Every change to a stored lock, in either format, with the plain hash commands that replicate it.
#pragma once

#include "features/locks/lock_value.hpp"
#include "redkite/engine/call.hpp"

namespace rk {

class LockEdit {
 public:
  // A quiet change of a lease does not break WATCH, so a holder can watch its lock to learn of its loss.
  enum class Volume { kNormal, kQuiet };

  LockEdit(Call& call, std::string_view key, Volume volume = Volume::kNormal);

  // Reads the key. Call it before any change, and go on only if it succeeds. The result dies at a change.
  Result<std::optional<Lock>> read();

  // The lock must be free, or held in this mode by others.
  void add_holder(std::string_view owner, LockMode mode, const Holder& holder);
  // For these, `holder` must be what Lock::find_holder gives for `owner`.
  void set_holds(std::string_view owner, const Holder& holder, int64_t holds);
  void lengthen_lease(std::string_view owner, const Holder& holder, UnixMs deadline);
  void remove_holder(std::string_view owner, const Holder& holder);
  // Moves the end of every lease.
  void shift_leases(int64_t step_ms);

  void finish() { hash_.finish(); }

 private:
  void add_exclusive_holder(std::string_view owner, const Holder& holder);
  void set_field(std::string_view name, std::string_view value);
  void set_field_deadline(std::string_view name, UnixMs deadline);
  void set_key_deadline(UnixMs deadline);
  void cover_lease(UnixMs deadline);
  void erase_key();

  Call& call_;
  std::string_view key_;
  Volume volume_;
  Edit<Hash> hash_;
  bool is_exclusive_ = true;
  size_t holder_count_ = 0;
};

}  // namespace rk
