#include "redkite/rdb/module.hpp"

#include <fmt/format.h>

#include "redkite/base/check.hpp"

namespace rk::rdb {
namespace {

constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr size_t kNameLetters = 9;
constexpr int kLetterBits = 6;
constexpr int kVersionBits = 10;
constexpr unsigned kModuleVersionLimit = 1U << kVersionBits;

enum Tag : uint8_t { kEndTag, kSignedTag, kNumberTag, kFloat32Tag, kFloat64Tag, kStringTag };

// A module that is loaded and never used writes counts of zero: no indexes, no dictionaries.
bool skip_if_only_zeros(Input& in) {
  for (uint64_t tag = in.length(); tag != kEndTag; tag = in.length()) {
    if ((tag != kNumberTag && tag != kSignedTag) || in.length() != 0) return false;
  }
  return true;
}

FormatError unknown_module(uint64_t number) {
  return FormatError(fmt::format("redkite cannot hold the module type {}", module_name(number)));
}

unsigned known_version(uint64_t number, ModuleId newest) {
  const unsigned version = number % kModuleVersionLimit;
  if (version > newest.version) {
    throw FormatError(
        fmt::format("version {} of the module type {} is unknown to this redkite", version, newest.name));
  }
  return version;
}

}  // namespace

uint64_t module_number(ModuleId id) {
  RK_CHECK(id.name.size() == kNameLetters && id.version < kModuleVersionLimit);
  uint64_t number = 0;
  for (const char letter : id.name) {
    const size_t index = kLetters.find(letter);
    RK_CHECK(index != std::string_view::npos);
    number = number << kLetterBits | index;
  }
  return number << kVersionBits | id.version;
}

std::string module_name(uint64_t number) {
  std::string name;
  for (int shift = 64 - kLetterBits; shift >= kVersionBits; shift -= kLetterBits) {
    name += kLetters[(number >> shift) % kLetters.size()];
  }
  return name;
}

void ModuleOutput::number(uint64_t value) {
  out_.length(kNumberTag);
  out_.length(value);
}

void ModuleOutput::float32(float value) {
  out_.length(kFloat32Tag);
  out_.fixed(value);
}

void ModuleOutput::float64(double value) {
  out_.length(kFloat64Tag);
  out_.fixed(value);
}

void ModuleOutput::string(std::string_view text) {
  out_.length(kStringTag);
  out_.string(text);
}

void ModuleOutput::terminated_string(std::string_view text) { string(std::string(text) + '\0'); }

void ModuleOutput::begin_string(size_t size) {
  out_.length(kStringTag);
  out_.length(size);
}

void ModuleOutput::end() { out_.length(kEndTag); }

void ModuleInput::expect(uint64_t tag) {
  require(in_.length() == tag, "a module type's item is of the wrong kind");
}

uint64_t ModuleInput::number() {
  expect(kNumberTag);
  return in_.length();
}

size_t ModuleInput::count() {
  expect(kNumberTag);
  return in_.count();
}

float ModuleInput::float32() {
  expect(kFloat32Tag);
  return in_.fixed<float>();
}

double ModuleInput::float64() {
  expect(kFloat64Tag);
  return in_.fixed<double>();
}

std::string_view ModuleInput::string() {
  expect(kStringTag);
  return in_.string();
}

std::string_view ModuleInput::terminated_string() {
  const std::string_view text = string();
  // Redis does not always zero the last byte: after a suggestion's payload it can be anything.
  return text.substr(0, text.empty() ? 0 : text.size() - 1);
}

void ModuleInput::end() { expect(kEndTag); }

ModuleMatch match_module(const ValueFormats& formats, uint64_t number) {
  const ValueFormat* format = formats.for_module(number);
  if (format == nullptr) throw unknown_module(number);
  return {*format, known_version(number, *format->claims.module)};
}

std::string module_aux_records(const ValueFormats& formats, AuxPlace place) {
  std::string records;
  for (const auto& format : formats.aux()) {
    if (format->place != place) continue;
    Output out(0);
    ModuleOutput items(out);
    out.byte(kModuleAux);
    items.begin(format->id);
    items.number(static_cast<uint64_t>(place));
    const size_t head_size = out.buffer.size();
    format->save(items);
    if (out.buffer.size() == head_size) continue;
    items.end();
    records += out.buffer.view();
  }
  return records;
}

std::function<void()> read_module_aux(const ValueFormats& formats, Input& in) {
  const uint64_t number = in.length();
  ModuleInput items(in, number % kModuleVersionLimit);
  const uint64_t place = items.number();
  for (const auto& format : formats.aux()) {
    if (format->id.name != module_name(number) || place != static_cast<uint64_t>(format->place)) continue;
    known_version(number, format->id);
    std::function<void()> apply = format->load(items);
    items.end();
    return apply;
  }
  if (!skip_if_only_zeros(in)) throw unknown_module(number);
  return {};
}

}  // namespace rk::rdb
