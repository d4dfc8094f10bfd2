// Every encoding is first turned into text, so that the parser alone decides what a document may hold.

#include "types/json/encodings.hpp"

#include <bit>

#include "redkite/base/numbers.hpp"
#include "redkite/storage/half_floats.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/text/parser.hpp"
#include "types/json/text/precision.hpp"
#include "types/json/text/printer.hpp"
#include "types/json/text/strings.hpp"

namespace rk::json {
namespace {

constexpr const char* kMalformed = "a JSON value is malformed";

void append_float(std::string& text, double number, const Precision& precision = kFloat64) {
  const std::optional<double> shown = narrowed(number, precision);
  rdb::require(shown.has_value(), "a JSON number is not finite");
  append_printed(text, packed_float(*shown));
}

void append_list(std::string& text, std::string_view brackets, size_t count,
                 FunctionRef<void()> append_item) {
  text += brackets[0];
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) text += ',';
    append_item();
  }
  text += brackets[1];
}

void require_depth(size_t depth) {
  rdb::require(depth <= kDeepestNesting, "a JSON value is nested too deeply");
}

void append_tree(std::string& text, rdb::ModuleInput& in, size_t depth) {
  enum : uint64_t {
    kNull = 1,
    kString = 2,
    kFloat = 4,
    kInteger = 8,
    kBoolean = 16,
    kObject = 32,
    kArray = 64
  };
  constexpr uint64_t kMember = 128;
  require_depth(depth);
  const uint64_t kind = in.number();
  if (kind == kString) return append_quoted(text, in.string());
  if (kind == kFloat) return append_float(text, in.float64());
  if (kind == kArray) return append_list(text, "[]", in.count(), [&] { append_tree(text, in, depth + 1); });
  if (kind == kObject) {
    return append_list(text, "{}", in.count(), [&] {
      rdb::require(in.number() == kMember, kMalformed);
      append_quoted(text, in.string());
      append_tree(text += ':', in, depth + 1);
    });
  }
  if (kind == kInteger) {
    text += NumberText(static_cast<int64_t>(in.number())).view();
  } else if (kind == kBoolean) {
    text += in.string() == "1" ? "true" : "false";
  } else {
    rdb::require(kind == kNull, kMalformed);
    text += "null";
  }
}

// Redis gives every string and container a definite length.
class CborReader {
 public:
  CborReader(std::string& text, std::string_view bytes) : text_(text), rest_(bytes) {}

  void read_all() {
    append_value(0);
    rdb::require(rest_.empty(), kMalformed);
  }

 private:
  enum class Major : uint8_t { kUnsigned, kNegative, kBytes, kText, kArray, kMap, kTag, kSimple };
  struct Head {
    Major major;
    uint64_t argument;
    size_t argument_bytes;
  };

  std::string_view take(uint64_t count) {
    rdb::require(count <= rest_.size(), kMalformed);
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  Head take_head() {
    constexpr unsigned kOneByteFollows = 24;
    const auto first = static_cast<uint8_t>(take(1)[0]);
    const unsigned low_bits = first & 31;
    Head head{static_cast<Major>(first >> 5), low_bits, 0};
    if (low_bits < kOneByteFollows) return head;
    rdb::require(low_bits < kOneByteFollows + 4, kMalformed);
    head.argument = 0;
    head.argument_bytes = size_t{1} << (low_bits - kOneByteFollows);
    for (const uint8_t byte : take(head.argument_bytes)) head.argument = head.argument << 8 | byte;
    return head;
  }

  std::string_view take_string(Major major) {
    const Head head = take_head();
    rdb::require(head.major == major, kMalformed);
    return take(head.argument);
  }

  void append_value(size_t depth) {
    require_depth(depth);
    const Head head = take_head();
    switch (head.major) {
      case Major::kUnsigned:
        text_ += NumberText(head.argument).view();
        return;
      case Major::kNegative:
        rdb::require(head.argument <= INT64_MAX, kMalformed);
        text_ += NumberText(static_cast<int64_t>(~head.argument)).view();
        return;
      case Major::kText:
        return append_quoted(text_, take(head.argument));
      case Major::kArray:
        return append_list(text_, "[]", head.argument, [&] { append_value(depth + 1); });
      case Major::kMap:
        return append_list(text_, "{}", head.argument, [&] {
          append_quoted(text_, take_string(Major::kText));
          text_ += ':';
          append_value(depth + 1);
        });
      case Major::kTag:
        return append_typed_array(head.argument, take_string(Major::kBytes));
      case Major::kSimple:
        return append_simple(head);
      case Major::kBytes:
        throw rdb::FormatError(kMalformed);
    }
  }

  void append_simple(const Head& head) {
    constexpr uint64_t kFalse = 20;
    constexpr std::string_view kWords[] = {"false", "true", "null"};
    if (head.argument_bytes == 2) return append_float(text_, float(Float16{uint16_t(head.argument)}));
    if (head.argument_bytes == 4) return append_float(text_, std::bit_cast<float>(uint32_t(head.argument)));
    if (head.argument_bytes == 8) return append_float(text_, std::bit_cast<double>(head.argument));
    rdb::require(head.argument - kFalse < std::size(kWords), kMalformed);
    text_ += kWords[head.argument - kFalse];
  }

  void append_typed_array(uint64_t tag, std::string_view bytes) {
    const auto each = [&]<class T>(T, auto append) {
      rdb::require(bytes.size() % sizeof(T) == 0, kMalformed);
      append_list(text_, "[]", bytes.size() / sizeof(T), [&] {
        append(load<T>(bytes.data()));
        bytes.remove_prefix(sizeof(T));
      });
    };
    const auto integer = [this](auto number) { text_ += NumberText(+number).view(); };
    // clang-format off
    switch (tag) {
      case 64: return each(uint8_t{}, integer);
      case 69: return each(uint16_t{}, integer);
      case 70: return each(uint32_t{}, integer);
      case 71: return each(uint64_t{}, integer);
      case 72: return each(int8_t{}, integer);
      case 77: return each(int16_t{}, integer);
      case 78: return each(int32_t{}, integer);
      case 79: return each(int64_t{}, integer);
      case 84: return each(Float16{}, [this](Float16 number) { append_float(text_, float(number), kFloat16); });
      case 85: return each(float{}, [this](float number) { append_float(text_, number, kFloat32); });
      case 86: return each(double{}, [this](double number) { append_float(text_, number); });
      case 65536:  // Redis's own tag.
        return each(Bfloat16{}, [this](Bfloat16 number) { append_float(text_, float(number), kBFloat16); });
      default: throw rdb::FormatError(kMalformed);
    }
    // clang-format on
  }

  std::string& text_;
  std::string_view rest_;
};

}  // namespace

std::string read_encoded(rdb::ModuleInput& in) {
  rdb::require(in.version() != 1, "encoding 1 of JSON values is unknown");
  std::string made;
  if (in.version() == 0) append_tree(made, in, 0);
  if (in.version() == kCborEncoding) CborReader(made, in.string()).read_all();
  Result<Parsed> parsed = parse(made.empty() ? in.string() : made);
  if (!parsed.ok()) throw rdb::FormatError(fmt::format("{}: {}", kMalformed, parsed.status().error().text));
  if (in.version() == 2 && in.number() != 0) {
    in.string();
    in.string();
  }
  return parsed.take().packed;
}

}  // namespace rk::json
