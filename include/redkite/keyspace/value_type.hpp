// All that the core knows of a type of value. Each type's folder derives one class from ValueType, and its
// install function adds that to the keyspace. docs/architecture/types.md walks through it.
//
// What depends on a large value's structure is a virtual of its Box: memory, cloning, freeing in slices,
// compaction, and when its first part falls due.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/keyspace/event.hpp"
#include "redkite/rdb/value_format.hpp"

namespace rk {

class Digest;
class ValueOwner;

// The parts of a value that went because their deadlines had passed, such as a hash's fields.
struct ExpiredParts {
  std::vector<std::string> names;  // With none, the value counts as unchanged.
  const Event* event = &event::kNone;
  std::string_view replay_command;  // It takes the key and the names.
  bool emptied = false;
};

class ValueType : public rdb::ValueFormat {
 public:
  ValueType(Type own_type, std::string_view own_name, rdb::Claims loads)
      : ValueFormat(std::move(loads)), type(own_type), name(own_name) {}

  // As OBJECT ENCODING answers.
  virtual std::string_view encoding(const Entry& entry) const = 0;
  // For DEBUG DIGEST. As in Redis, it starts with the number of the type.
  virtual void digest(Digest& digest, const Entry& entry) const = 0;
  // Called while Entry::first_field_deadline() is before `now`. Removes a bounded number of parts, and must
  // in the end move that deadline on. Given `names`, it removes just the due parts among those.
  virtual ExpiredParts expire_parts(ValueOwner& key, UnixMs now,
                                    std::span<const std::string_view> names) const;

  const Type type;
  const std::string_view name;  // As TYPE answers.
};

// The types that one engine knows.
class ValueTypes {
 public:
  void add(std::unique_ptr<ValueType> type);
  void add(std::unique_ptr<rdb::AuxFormat> format) { formats_.add(std::move(format)); }

  const ValueType& of(const Entry& entry) const { return *by_type_[static_cast<size_t>(entry.type())]; }
  const rdb::ValueFormats& formats() const { return formats_; }

 private:
  std::array<std::unique_ptr<ValueType>, kTypeLimit> by_type_;
  rdb::ValueFormats formats_;
};

}  // namespace rk
