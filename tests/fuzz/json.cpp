// The input is a JSON text.

#include "fuzz/target.hpp"
#include "types/json/stored/tree.hpp"
#include "types/json/text/parser.hpp"
#include "types/json/text/precision.hpp"
#include "types/json/text/printer.hpp"
#include "types/json/text/syntax.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  Result<json::Parsed> parsed = json::parse(input);
  require(parsed.ok() == (json::check_utf8(input).ok() && !json::find_syntax_error(input)),
          "a text is refused just if it has a fault that can be named");
  if (!parsed.ok()) return;

  std::string laid_out;
  json::Printer(laid_out, {"\t", "\n", " "}, SIZE_MAX).value(parsed->value());
  const std::string text = json::to_json(parsed->value());
  const json::Parsed again = json::parse(laid_out).take();
  require(json::equal(again.value(), parsed->value()) && json::to_json(again.value()) == text,
          "what is printed reads back as the same");
  static_cast<void>(json::with_narrowed_arrays(parsed->value(), json::kFloat16));

  const json::Tree tree(parsed->packed);
  tree.check_invariants();
  require(json::to_json(tree.root()) == text, "a tree holds the same document");
}

}  // namespace rk::test
