// The input is a FILTER of VSIM, a line break, and an element's attributes.

#include "fuzz/target.hpp"
#include "types/vector_set/filter.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  Result<vector_set::Filter> filter = vector_set::Filter::compile(take_line(input));
  if (!filter.ok()) return;
  const bool is_accepted = filter->accepts(input);
  filter->accepts(R"({"a":[1,"x",null],"b":"text","c":2})");
  require(filter->accepts(input) == is_accepted, "one element leaves no trace on the next");
}

}  // namespace rk::test
