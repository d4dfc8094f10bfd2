// A key, its value and its deadline in one allocation, behind a header of a few bytes:
//
//   narrow  flags:1 [stamp:4] key size:1 value size:1 [deadline:8] key value
//   wide    flags:1 [stamp:4] key size:4 value size:4 [deadline:8] key value
//
// The flags' upper four bits are the value's form (form.hpp).
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "redkite/base/bytes.hpp"
#include "redkite/base/time.hpp"
#include "redkite/storage/box.hpp"
#include "redkite/storage/form.hpp"

namespace rk {

template <bool kStamped>
class Record {
 public:
  Record() = delete;
  Record(const Record&) = delete;

  // The caller fills in the value.
  static Record* make(std::string_view key, size_t value_size, UnixMs deadline = kNever);
  // Only the header of such a record, for a model of a cache to show to an eviction policy.
  using HeaderRoom = std::array<char, 21>;
  static Record& stand_in(HeaderRoom& room, uint32_t value_size, UnixMs deadline) {
    auto& record = *reinterpret_cast<Record*>(room.data());
    record.write_header(kWide | (deadline != kNever ? kTimed : 0), 0, value_size, deadline);
    return record;
  }
  // Keeps the key, flags, stamp and leading bytes of the value. The record may move.
  [[nodiscard]] static Record* reshape(Record* record, size_t value_size, UnixMs deadline,
                                       size_t spare_bytes = 0);
  // The same bytes at another address; the old record is gone.
  [[nodiscard]] static Record* relocate(Record* record);
  static size_t size_for(size_t key_size, size_t value_size, UnixMs deadline) {
    return header_size(shape_for(key_size, value_size, deadline)) + key_size + value_size;
  }
  // Discards the box too, if there is one.
  static void destroy(Record* record);

  std::string_view key() const { return {bytes() + header_size(), key_size()}; }
  std::string_view value() const { return {bytes() + header_size() + key_size(), value_size()}; }
  char* value_data() { return bytes() + header_size() + key_size(); }
  size_t total_size() const { return header_size() + key_size() + value_size(); }

  bool has_deadline() const { return has(kTimed); }
  UnixMs deadline() const {
    return has(kTimed) ? load<UnixMs>(bytes() + header_size() - sizeof(UnixMs)) : kNever;
  }
  // None of a hash's fields falls due before this. It is kNever exactly when none has a deadline.
  UnixMs first_field_deadline() const {
    if (form() < Form::kPackedHashWithDeadlines) return kNever;
    if (boxed()) return box()->next_deadline();
    if (compressed() && form_before_compression() != Form::kPackedHashWithDeadlines) return kNever;
    return load<UnixMs>(value().data() + kFirstDeadlineAt);
  }
  // When the record, or a part of its value, next needs expiring.
  UnixMs due_at() const {
    const UnixMs part = first_field_deadline();
    return part < deadline() ? part : deadline();
  }

  Form form() const { return static_cast<Form>(flags_ >> kFormShift); }
  // The value's bytes must be as form.hpp describes before anyone asks for the type or a deadline.
  void set_form(Form form) { flags_ = (flags_ & kFlagBits) | static_cast<uint8_t>(form) << kFormShift; }

  Type type() const {
    const uint8_t core_type = (flags_ >> kFormShift) % static_cast<uint8_t>(Form::kFirstBoxed);
    if (core_type < static_cast<uint8_t>(Form::kExtension)) [[likely]]
      return static_cast<Type>(core_type);
    return packs_deadlines() ? Type::kHash : type_in_value();
  }
  bool packs_deadlines() const { return form() == Form::kPackedHashWithDeadlines; }

  // A compressed value answers for its type and deadlines, and nothing else may read it.
  bool compressed() const { return form() == Form::kCompressed; }
  // Of a value that is neither boxed nor compressed: the byte with which its compressed form must begin. If
  // it packs_deadlines(), that form must also have the first of them at kFirstDeadlineAt.
  char compressed_tag() const {
    return form() == Form::kExtension ? static_cast<char>(type()) : static_cast<char>(form());
  }
  // Of a compressed value: the form to set once all of its old bytes are back.
  Form form_before_compression() const {
    const auto tag = load<uint8_t>(value().data());
    if (tag >= kFirstTagWithClass) return static_cast<Form>(tag % kFormsPerClass);
    return tag >= kFirstExtensionType ? Form::kExtension : static_cast<Form>(tag);
  }
  // Of a compressed collection: its size class (key_sizes.hpp), which shares the tag's byte with the form.
  size_t compressed_size_class() const {
    const auto tag = load<uint8_t>(value().data());
    return tag < kFirstTagWithClass ? 0 : (tag - kFirstTagWithClass) / kFormsPerClass;
  }
  void set_compressed_size_class(size_t size_class) {
    const size_t tag =
        kFirstTagWithClass + size_class * kFormsPerClass + static_cast<size_t>(form_before_compression());
    *value_data() = static_cast<char>(tag);
  }

  bool boxed() const { return form() >= Form::kFirstBoxed && !compressed(); }
  Box* box() const { return load<Box*>(value().data()); }
  // An estimate of the memory that the content takes, wherever it lies.
  size_t value_memory_bytes() const { return boxed() ? box()->memory_bytes() : value_size(); }
  // What the value takes outside the record.
  size_t box_bytes() const { return boxed() ? box()->memory_bytes() : 0; }

  // Tells a running snapshot to pass over this record: it is saved already, or is newer than the snapshot.
  bool marked() const { return has(kMarked); }
  void set_marked(bool on) { set(kMarked, on); }

  // Eviction found that it must not take this record.
  bool pinned() const { return has(kPinned); }
  void set_pinned(bool on) { set(kPinned, on); }

  // What the eviction policy remembers of the record's use.
  uint32_t stamp() const requires kStamped { return load<uint32_t>(bytes() + 1); }
  void set_stamp(uint32_t stamp) requires kStamped { store(bytes() + 1, stamp); }

 private:
  enum Flag : uint8_t { kWide = 1, kMarked = 2, kPinned = 4, kTimed = 8 };
  static constexpr uint8_t kFlagBits = 15;
  static constexpr int kFormShift = 4;
  // That leaves room for 24 classes, and the largest value that can be compressed needs 18.
  static constexpr size_t kFirstTagWithClass = kTypeLimit;
  static constexpr size_t kFormsPerClass = static_cast<size_t>(Form::kFirstBoxed);

  static constexpr size_t kSizesAt = kStamped ? 5 : 1;

  static constexpr size_t header_size(uint8_t flags) {
    return kSizesAt + ((flags & kWide) != 0 ? 8 : 2) + (flags & kTimed);
  }
  static_assert(kTimed == sizeof(UnixMs), "header_size adds the flag as the deadline's size");
  static_assert(kSizesAt + 2 * sizeof(uint32_t) + sizeof(UnixMs) <= sizeof(HeaderRoom));
  static uint8_t shape_for(size_t key_size, size_t value_size, UnixMs deadline);
  void write_header(uint8_t flags, size_t key_size, size_t value_size, UnixMs deadline);

  Type type_in_value() const;

  bool has(Flag flag) const { return (flags_ & flag) != 0; }
  void set(Flag flag, bool on) { flags_ = on ? flags_ | flag : flags_ & ~flag; }
  const char* bytes() const { return reinterpret_cast<const char*>(this); }
  char* bytes() { return reinterpret_cast<char*>(this); }
  size_t header_size() const { return header_size(flags_); }
  size_t key_size() const {
    return has(kWide) ? load<uint32_t>(bytes() + kSizesAt) : load<uint8_t>(bytes() + kSizesAt);
  }
  size_t value_size() const {
    return has(kWide) ? load<uint32_t>(bytes() + kSizesAt + 4) : load<uint8_t>(bytes() + kSizesAt + 1);
  }

  uint8_t flags_;
};

// A key of a database. Compaction moves entries between commands, so nothing may keep their address.
using Entry = Record<true>;
// A field or member of a large collection. It moves only when reshaped to another size.
using Member = Record<false>;

}  // namespace rk
