// The input is a JSON path. It must mean the same in a small document and in one that is a tree.

#include "fuzz/target.hpp"
#include "types/json/path/targets.hpp"
#include "types/json/stored/tree.hpp"
#include "types/json/text/parser.hpp"
#include "types/json/text/printer.hpp"

namespace rk::test {
namespace {

// The matches, and the document without them. Nothing if that is too much work. The padding is in a name that
// no path here is long enough to spell, and is left out of the result.
std::optional<std::string> outcome_of(const json::Path& path, size_t padding) {
  const std::string text = R"({"a":[1,2.5,{"b":"ab",")" + std::string(padding, 'z') +
                           R"(":[]},[true,null]],"b":{"a":{"a":1e300},"c":"\n"}})";
  Owned<json::Document> document;
  document->assign(json::parse(text)->packed);
  std::string outcome;
  Result<json::Targets> targets = json::Targets::find(document->root(), path, [&](const json::Match& match) {
    if (!match.value.is_container()) json::append_json(outcome, match.value);
    return match.parent != nullptr;
  });
  if (!targets.ok()) return std::nullopt;
  targets->keep_outermost();
  const Status erased = targets->change_each(*document, [&](const json::Target& target) {
    if (target.place.name.empty()) {
      document->erase_element(target.place.parent, target.place.index);
    } else {
      document->erase_member(target.place.parent, std::string(target.place.name));
    }
    return kOk;
  });
  require(erased.ok(), "every match can be erased");
  if (const json::Tree* tree = document->tree()) tree->check_invariants();
  json::append_json(outcome, document->root());
  std::erase(outcome, 'z');
  return outcome;
}

}  // namespace

void fuzz(std::string_view input) {
  Result<json::Path> path = json::Path::compile(input);
  if (!path.ok()) return;
  const std::optional<std::string> small = outcome_of(*path, 300);
  const std::optional<std::string> large = outcome_of(*path, 9000);
  require(!small || !large || small == large, "both forms give the same result");
}

}  // namespace rk::test
