// The framing of the types that Redis keeps in modules. A value (code 7) is the module's number, items that
// each begin with a tag, and a closing tag. Data beside the keys (code 247) has its place as the first item.
#pragma once

#include <string>

#include "redkite/rdb/input.hpp"
#include "redkite/rdb/output.hpp"
#include "redkite/rdb/value_format.hpp"

namespace rk::rdb {

// The number is the name, six bits to a letter, and then ten bits of version.
uint64_t module_number(ModuleId id);
std::string module_name(uint64_t number);

// Signed numbers go as their two's complement.
class ModuleOutput {
 public:
  explicit ModuleOutput(Output& out) : out_(out) {}

  void number(uint64_t value);
  void float32(float value);
  void float64(double value);
  void string(std::string_view text);
  // With a zero byte after it, as modules save most names.
  void terminated_string(std::string_view text);
  // For a string in slices, whose bytes the caller then appends to the output's buffer.
  void begin_string(size_t size);

  // For the framing. A type that writes in slices calls these around its items.
  void begin(ModuleId id) { out_.length(module_number(id)); }
  void end();

 private:
  Output& out_;
};

// Each of these throws FormatError if the next item is of another kind.
class ModuleInput {
 public:
  ModuleInput(Input& in, unsigned version) : in_(in), version_(version) {}

  // Of the encoding that wrote these items.
  unsigned version() const { return version_; }

  uint64_t number();
  // How many items follow. It is checked against the bytes that are left, so room for them can be reserved.
  size_t count();
  float float32();
  double float64();
  // The view lasts until the record has been read.
  std::string_view string();
  // The same, without the zero byte at its end.
  std::string_view terminated_string();

  // For the framing.
  void end();

 private:
  void expect(uint64_t tag);

  Input& in_;
  unsigned version_;
};

// The format that loads what this module number opens, and the version of that. Throws if there is none.
struct ModuleMatch {
  const ValueFormat& format;
  unsigned version;
};
ModuleMatch match_module(const ValueFormats& formats, uint64_t number);

// The records of every AuxFormat that has something for this place.
std::string module_aux_records(const ValueFormats& formats, AuxPlace place);

// Reads one such record, after its code, as AuxFormat::load does. The result is empty if the record says only
// that an unknown module is unused.
std::function<void()> read_module_aux(const ValueFormats& formats, Input& in);

}  // namespace rk::rdb
