// How one type's values go into files and payloads, and come out of them. This is the half of a ValueType
// (keyspace/value_type.hpp) that the RDB code needs.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "redkite/rdb/codes.hpp"
#include "redkite/rdb/format.hpp"
#include "redkite/storage/record.hpp"

namespace rk::rdb {

class Input;
class ModuleInput;
class ModuleOutput;
class Output;
class SlicedValue;
class ValueReader;

// The code that opens a value's record, and the lowest RDB version whose readers all get that value right.
struct Layout {
  Code code;
  int version = kPlainVersion;
};

// A type that Redis keeps in a module. It loads this version of the encoding and earlier ones.
struct ModuleId {
  std::string_view name;  // Nine of A-Z, a-z, 0-9, - and _.
  unsigned version = 0;   // Below 1024.
};

// What a type loads.
struct Claims {
  std::vector<Code> codes;         // Those from kFirstFamilyCode on count in Redis's files only,
  std::vector<Code> valkey_codes;  // and these in Valkey's only.
  std::optional<ModuleId> module;
};

enum class AuxPlace { kBeforeKeys = 1, kAfterKeys = 2 };

// A module's data that belongs to no key, such as the definitions of indexes.
class AuxFormat {
 public:
  AuxFormat(ModuleId own_id, AuxPlace own_place) : id(own_id), place(own_place) {}
  AuxFormat(const AuxFormat&) = delete;
  virtual ~AuxFormat() = default;

  // No items make no record.
  virtual void save(ModuleOutput& out) const = 0;
  // Changes nothing, since the file may yet be refused. If it is put to use, the result is called once its
  // keys have replaced the old ones. Throws FormatError.
  virtual std::function<void()> load(ModuleInput& in) const = 0;

  const ModuleId id;
  const AuxPlace place;
};

class ValueFormat {
 public:
  explicit ValueFormat(Claims given) : claims(std::move(given)) {}
  ValueFormat(const ValueFormat&) = delete;
  virtual ~ValueFormat() = default;

  // The oldest that holds all of the value. Quick at any size.
  virtual Layout layout_for(const Entry& entry) const = 0;
  // Writes what follows the code and the key. A snapshot may be reading the value meanwhile.
  virtual void save(Output& out, Code code, const Entry& entry) const = 0;
  // The same bytes for a snapshot, which asks only for large values and lets commands go on changing them. By
  // default they are written in one slice, from a clone.
  virtual std::unique_ptr<SlicedValue> slice(Code code, const Entry& entry) const;
  // Reads what follows the key, as a rule with `reader.build`. The caller owns the entry. Null stands for an
  // empty collection, which old servers could leave behind. Throws FormatError, and changes nothing.
  virtual Entry* load(ValueReader& reader, Input& in, Code code) const = 0;

  const Claims claims;
};

// The formats that one engine knows.
class ValueFormats {
 public:
  // No other format may have this type, or any of the same claims. `format` must outlive this.
  void add(Type type, const ValueFormat& format);
  void add(std::unique_ptr<AuxFormat> format) { aux_.push_back(std::move(format)); }

  const ValueFormat& of(const Entry& entry) const { return *by_type_[static_cast<size_t>(entry.type())]; }
  // These give null if there is none.
  const ValueFormat* for_code(Family family, Code code) const {
    return by_code_[static_cast<size_t>(family)][code];
  }
  const ValueFormat* for_module(uint64_t id) const;
  const std::vector<std::unique_ptr<AuxFormat>>& aux() const { return aux_; }

 private:
  void claim(Family family, Code code, const ValueFormat& format);

  std::array<const ValueFormat*, kTypeLimit> by_type_{};
  std::array<std::array<const ValueFormat*, 256>, 2> by_code_{};  // By family first.
  std::vector<const ValueFormat*> modules_;
  std::vector<std::unique_ptr<AuxFormat>> aux_;
};

}  // namespace rk::rdb
