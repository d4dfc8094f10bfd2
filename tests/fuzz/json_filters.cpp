// The input is a FILTER of VSIM, a line break, and an element's attributes.

#include "fuzz/target.hpp"
#include "types/vector_set/filter.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  const size_t line_end = std::min(input.find('\n'), input.size());
  Result<vector_set::Filter> filter = vector_set::Filter::compile(input.substr(0, line_end));
  if (!filter.ok()) return;
  const bool is_accepted = filter->accepts(input.substr(line_end));
  filter->accepts(R"({"a":[1,"x",null],"b":"text","c":2})");
  require(filter->accepts(input.substr(line_end)) == is_accepted, "one element leaves no trace on the next");
}

}  // namespace rk::test
