// Lua's cmsgpack, struct and cjson. The input is a format for struct, a line break, and bytes to decode.

#include "fuzz/shared_engine.hpp"
#include "fuzz/target.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  static const std::string script = R"(
    local format, bytes = ARGV[1], ARGV[2]
    pcall(function() cmsgpack.pack(cmsgpack.unpack(bytes)) end)
    pcall(cmsgpack.unpack_limit, bytes, 2, #format)
    pcall(function() cjson.encode(cjson.decode(bytes)) end)
    pcall(struct.size, format)
    pcall(struct.unpack, format, bytes, #format)
    pcall(function() struct.pack(format, struct.unpack(format, bytes)) end)
    pcall(struct.pack, format, -1e300, bytes, 2^63, 0/0, bytes)
    return 1)";
  const std::string format(take_line(input));
  require(emptied_engine().run_words({"EVAL", script, "0", format, std::string(input)}) == "1",
          "a script can catch each error");
}

}  // namespace rk::test
