// What kind of value a record holds, and how. Neither number is ever written to a file.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rk {

// The core types are told apart by a record's form alone. Any other is an extension type, whose number takes
// one byte of each of its values.
enum class Type : uint8_t { kString, kList, kSet, kSortedSet, kHash, kStream };

inline constexpr size_t kFirstExtensionType = 16;
inline constexpr size_t kTypeLimit = 64;

// Each extension type picks a number of its own, from 0 to 47.
consteval Type extension_type(size_t number) { return static_cast<Type>(kFirstExtensionType + number); }
constexpr bool is_extension(Type type) { return static_cast<size_t>(type) >= kFirstExtensionType; }

// Four bits of a record's flags:
//
//   form     type                  the value's bytes
//   0 to 5   that core type        the content
//   6        an extension type     the content, then the type
//   7        hash                  the content, with the first field's deadline at kFirstDeadlineAt
//   8 to 13  core type (form - 8)  a Box*
//   14       an extension type     a Box*, then the type
//   15       any                   the form that it had (for form 6, the type), then what the compressor
//   wrote
//
// So in the forms below 7 no part of a value can fall due, which one comparison tells.
enum class Form : uint8_t {
  kExtension = 6,
  kPackedHashWithDeadlines = 7,
  kFirstBoxed = 8,
  kBoxedExtension = 14,
  kCompressed = 15,
};

inline constexpr size_t kFirstDeadlineAt = 2;

constexpr Form inline_form(Type type) {
  return is_extension(type) ? Form::kExtension : static_cast<Form>(type);
}
constexpr Form boxed_form(Type type) {
  return static_cast<Form>(static_cast<uint8_t>(inline_form(type)) + static_cast<uint8_t>(Form::kFirstBoxed));
}

}  // namespace rk
