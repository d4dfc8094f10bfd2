#include "types/json/text/parser.hpp"

#include <bit>
#include <bitset>
#include <charconv>
#include <unordered_map>

#include <simdjson.h>

#include "redkite/base/bytes.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/memory/heap.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/text/strings.hpp"
#include "types/json/text/syntax.hpp"

namespace rk::json {
namespace {

namespace ondemand = simdjson::ondemand;

// A longer float takes less room as bits.
constexpr size_t kLongestFloatKeptAsText = 12;

std::string_view without_final_space(std::string_view token) {
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; };
  while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
  return token;
}

// Whether a number is a 64-bit integer or a short float, and is written just as it would be printed.
bool can_stay_text(std::string_view number, const NumberShape& shape) {
  constexpr size_t kAlwaysFitsDigits = 18;
  if (shape.has_exponent) return false;
  if (shape.has_point) {
    return number.size() <= kLongestFloatKeptAsText && (number.back() != '0' || number.ends_with(".0")) &&
           !number.substr(number[0] == '-' ? 1 : 0).starts_with("0.00000");
  }
  if (number.size() <= kAlwaysFitsDigits) return number != "-0";
  const auto fits = [number](auto integer) {
    return std::from_chars(number.data(), end_of(number), integer).ec == std::errc();
  };
  return fits(int64_t{}) || fits(uint64_t{});
}

// Whether a quoted string has no escapes but those that `quoted` would write.
bool has_only_short_escapes(std::string_view string) {
  for (size_t at = string.find('\\'); at != std::string_view::npos; at = string.find('\\', at + 2)) {
    const char letter = string[at + 1];
    if (std::ranges::none_of(std::string_view(R"(n"\trbf)"),
                             [letter](char known) { return letter == known; }))
      return false;
  }
  return true;
}

// It may say yes wrongly, though hardly ever.
bool may_repeat(std::span<const std::string_view> names) {
  constexpr size_t kFewNames = 48;
  if (names.size() <= kFewNames) {
    std::bitset<512> seen;
    for (auto name = names.begin(); name != names.end(); ++name) {
      const size_t size = name->size();
      const size_t sign =
          (size * 97 + (*name)[1] * 29 + (*name)[size / 2] * 11 + (*name)[size - 2]) % seen.size();
      if (seen[sign] && std::find(names.begin(), name, *name) != name) return true;
      seen[sign] = true;
    }
    return false;
  }
  std::vector<uint64_t> hashes(std::bit_ceil(2 * names.size()));
  const size_t mask = hashes.size() - 1;
  for (const std::string_view name : names) {
    const uint64_t hash = hash_of(name);
    size_t slot = hash & mask;
    while (hashes[slot] != 0 && hashes[slot] != hash) slot = (slot + 1) & mask;
    if (hashes[slot] == hash) return true;
    hashes[slot] = hash;
  }
  return false;
}

// Rewrites an object's run in place, and gives its new end.
char* merge_repeats(std::span<const std::string_view> names, char* end) {
  std::vector<std::string_view> members;
  std::unordered_map<std::string_view, size_t, StringHash> places;
  for (const std::string_view name : names) {
    const size_t place = places.try_emplace(name, members.size()).first->second;
    if (place == members.size()) members.emplace_back();
    members[place] = {name.data(), skip_item(name.data(), end)};
  }
  std::string run;
  for (const std::string_view member : members) run.append(member).append(1, mark::kComma);
  run.pop_back();
  return copy_bytes(end - (end - names[0].data()), run);
}

// simdjson checks the structure and the UTF-8, and finds the tokens. Most of those are then copied as they
// are.
class Packer {
 public:
  explicit Packer(size_t most_text_bytes)
      : input_(std::make_unique_for_overwrite<char[]>(most_text_bytes + 2 + simdjson::SIMDJSON_PADDING)),
        // A float of three letters and its comma may become eleven bytes.
        output_(std::make_unique_for_overwrite<char[]>(3 * most_text_bytes + kMostFloatBytes)) {
    if (tokenizer_.allocate(most_text_bytes + 2) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  std::optional<Parsed> pack(std::string_view text) {
    const memory::ScratchScope names(names_);
    const memory::ScratchScope room(room_);
    to_ = output_.get();
    deepest_ = 0;
    if (!text.empty() && text[0] <= '9' && pack_number(text)) return Parsed{{output_.get(), to_}};
    // Inside an array, a lone scalar needs no treatment of its own.
    char* end = copy_bytes(copy_bytes(copy_bytes(input_.get(), "["), text), "]");
    std::memset(end, ' ', simdjson::SIMDJSON_PADDING);
    const size_t size = end - input_.get();
    from_next_escape_ = {input_.get(), size};
    pass_escapes_before(input_.get());
    ondemand::document document;
    ondemand::array wrapper;
    if (failed(tokenizer_.iterate(input_.get(), size, size + simdjson::SIMDJSON_PADDING).get(document)) ||
        failed(document.get_array().get(wrapper)))
      return std::nullopt;
    for (auto element : wrapper) {
      if (to_ != output_.get() || failed(element.error()) || !pack_value(element.value_unsafe(), 0))
        return std::nullopt;
    }
    const bool has_read_all = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    if (to_ == output_.get() || !has_read_all) return std::nullopt;
    return Parsed{{output_.get(), to_}, deepest_};
  }

 private:
  static bool failed(simdjson::error_code error) { return error != simdjson::SUCCESS; }

  bool pack_value(ondemand::value& value, size_t depth) {
    const std::string_view token = value.raw_json_token();
    const char first = *token.data();
    if (first == '[' || first == '{') {
      deepest_ = std::max(deepest_, depth + 1);
      if (deepest_ > kDeepestNesting) return false;
      return first == '[' ? pack_array(value, depth + 1) : pack_object(value, depth + 1);
    }
    const std::string_view word = without_final_space(token);
    if (first == '"') {
      if (!can_stay(word)) return pack_text(value.get_string());
      if (failed(value.get_raw_json_string().error())) return false;
    } else if (first <= '9') {
      return pack_number(word);
    } else if (word != "true" && word != "false" && word != "null") {
      return false;
    }
    to_ = copy_bytes(to_, word);
    return true;
  }

  bool pack_array(ondemand::value& value, size_t depth) {
    ondemand::array array;
    if (failed(value.get_array().get(array))) return false;
    *to_++ = mark::kOpenArray;
    const char* run = to_;
    for (auto element : array) {
      if (to_ != run) *to_++ = mark::kComma;
      if (failed(element.error()) || !pack_value(element.value_unsafe(), depth)) return false;
    }
    *to_++ = mark::kCloseArray;
    return true;
  }

  bool pack_object(ondemand::value& value, size_t depth) {
    ondemand::object object;
    if (failed(value.get_object().get(object))) return false;
    *to_++ = mark::kOpenObject;
    const size_t outer_names = names_.size();
    for (auto member : object) {
      if (names_.size() != outer_names) *to_++ = mark::kComma;
      if (failed(member.error()) || !pack_member(member.value_unsafe(), depth)) return false;
    }
    const auto names = std::span(names_).subspan(outer_names);
    if (names.size() > 1 && may_repeat(names)) to_ = merge_repeats(names, to_);
    names_.resize(outer_names);
    *to_++ = mark::kCloseObject;
    return true;
  }

  bool pack_member(ondemand::field& member, size_t depth) {
    // simdjson tells only where a name starts. Between it and the value there is just space and a colon.
    const char* name_end = member.value().raw_json_token().data();
    while (name_end[-1] != '"') --name_end;
    const std::string_view name(member.key().raw() - 1, name_end);
    const char* packed_name = to_;
    if (can_stay(name)) {
      to_ = copy_bytes(to_, name);
    } else if (!pack_text(member.unescaped_key())) {
      return false;
    }
    names_.emplace_back(packed_name, to_ - packed_name);
    *to_++ = mark::kColon;
    return pack_value(member.value(), depth);
  }

  bool can_stay(std::string_view string) {
    if (end_of(string) <= from_next_escape_.data()) return true;
    pass_escapes_before(end_of(string));
    return has_only_short_escapes(string);
  }

  void pass_escapes_before(const char* place) {
    const std::string_view rest(place, end_of(from_next_escape_));
    from_next_escape_ = rest.substr(std::min(rest.find('\\'), rest.size()));
  }

  bool pack_text(const simdjson::simdjson_result<std::string_view>& text) {
    if (failed(text.error())) return false;
    room_.clear();
    append_quoted(room_, text.value_unsafe());
    to_ = copy_bytes(to_, room_);
    return true;
  }

  bool pack_number(std::string_view word) {
    const NumberShape shape = shape_of_number(word);
    if (!shape.is_well_formed || shape.size != word.size()) return false;
    if (can_stay_text(word, shape)) {
      to_ = copy_bytes(to_, word);
      return true;
    }
    const std::optional<double> number = finite_number(word);
    if (number) to_ = write_float(to_, *number);
    return number.has_value();
  }

  ondemand::parser tokenizer_;
  std::unique_ptr<char[]> input_;
  std::unique_ptr<char[]> output_;
  char* to_ = nullptr;
  memory::TransientVector<std::string_view> names_;  // Of the objects that are open, in the output.
  std::string room_;
  size_t deepest_ = 0;
  std::string_view from_next_escape_;  // The end of the input.
};

// Short texts share one packer, whose memory is no data.
constexpr size_t kLongestSharedText = size_t{16} * 1024;

Packer& shared_packer() {
  static Packer* const packer = [] {
    const size_t before = heap::used_bytes();
    auto* made = new Packer(kLongestSharedText);
    memory::transient_bytes(memory::Transient::kBuffers) += heap::used_bytes() - before;
    return made;
  }();
  return *packer;
}

}  // namespace

Result<Parsed> parse(std::string_view text, std::string_view error_prefix) {
  static constexpr Error kTooLong{"ERR a JSON text may have at most 2 GB"};
  constexpr size_t kLongestText = size_t{2} << 30;
  if (text.size() > kLongestText) return kTooLong;
  std::optional<Parsed> parsed =
      text.size() <= kLongestSharedText ? shared_packer().pack(text) : Packer(text.size()).pack(text);
  if (parsed) return std::move(*parsed);
  RK_TRY(check_utf8(text));
  return fail("{}{}", error_prefix, find_syntax_error(text).value_or("invalid JSON"));
}

Status check_utf8(std::string_view text) {
  static constexpr Error kNotUtf8{"Couldn't parse as UTF-8 string"};
  const bool is_ascii = std::ranges::all_of(text, [](char byte) { return byte >= 0; });
  return is_ascii || simdjson::validate_utf8(text) ? Status(kOk) : kNotUtf8;
}

}  // namespace rk::json
