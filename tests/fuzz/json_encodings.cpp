// The input is the number of an encoding of JSON values, and then the value's items; for CBOR, just its
// bytes.

#include "fuzz/target.hpp"
#include "types/json/encodings.hpp"
#include "types/json/text/parser.hpp"
#include "types/json/text/printer.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  if (input.empty()) return;
  const unsigned version = static_cast<uint8_t>(input[0]) % (json::kCborEncoding + 1);
  input.remove_prefix(1);
  rdb::Output framed(0);
  rdb::ModuleOutput(framed).string(input);
  rdb::Scratch scratch;
  rdb::Input in(version == json::kCborEncoding ? framed.buffer.view() : input, scratch);
  rdb::ModuleInput items(in, version);
  try {
    const std::string packed = json::read_encoded(items);
    require(json::parse(json::to_json(json::Value(packed))).ok(),
            "what was loaded can be saved and loaded again");
  } catch (const rdb::FormatError&) {
    return;
  }
}

}  // namespace rk::test
