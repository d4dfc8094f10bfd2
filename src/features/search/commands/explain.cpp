// FT.EXPLAIN and FT.EXPLAINCLI: a query's tree as text.

#include <fmt/ranges.h>

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/query/expansion.hpp"
#include "features/search/results/request.hpp"

namespace rk::search {
namespace {

class TreePrinter {
 public:
  TreePrinter(const Index& index, const QueryOptions& options) : index_(index), options_(options) {}

  std::vector<std::string> lines_of(const Node& root) {
    print(root);
    return std::move(lines_);
  }

 private:
  void line(std::string_view text) { lines_.push_back(std::string(2 * depth_, ' ').append(text)); }

  std::string fields_of(const Node& node) const {
    if (node.text_fields.all() || is_in_tags_) return "";
    std::vector<std::string_view> names;
    for (const Field& field : index_.definition().fields) {
      if (field.is_indexed_text() && node.text_fields[field.text_number]) names.push_back(field.name);
    }
    return names.empty() ? "@NULL:" : fmt::format("@{}:", fmt::join(names, "|"));
  }

  static std::string attributes_of(const Node& node) {
    std::string text;
    if (node.weight != 1) text += fmt::format(" $weight: {:g};", node.weight);
    if (node.slop >= 0) text += fmt::format(" $slop: {};", *node.slop);
    if (node.slop >= 0 || node.is_in_order.value_or(false))
      text += fmt::format(" $inorder: {};", node.is_in_order.value_or(false));
    return text.empty() ? "" : fmt::format(" => {{{} }}", text);
  }

  void print_group(const Node& node, std::string_view head, std::string_view tail = "") {
    line(head);
    ++depth_;
    for (const Node& child : node.children) print(child);
    --depth_;
    line(fmt::format("}}{}{}", tail, attributes_of(node)));
  }

  void print_word(const Node& word) {
    const std::string fields = fields_of(word);
    const std::vector<Expansion> expansions =
        is_in_tags_ ? std::vector<Expansion>() : expand_word(index_, word, options_).terms;
    if (!expansions.empty()) line(fields + "UNION {");
    depth_ += expansions.empty() ? 0 : 1;
    const std::string weight = word.weight == 1 ? "" : fmt::format(" => {{$weight: {:g};}}", word.weight);
    line(fields + (word.text.empty() ? "\"\"" : word.text) + weight);
    if (expansions.empty()) return;
    for (const Expansion& expansion : expansions) line(fields + expansion.term + "(expanded)");
    --depth_;
    line("}");
  }

  static std::string describe_vectors(const Node& node) {
    const VectorClause& clause = node.clause;
    std::string text =
        node.kind == Node::Kind::kNearest
            ? fmt::format("{{K={} nearest vectors to", clause.count)
            : fmt::format("{{Vectors that are within {:g} distance radius from", clause.radius);
    text +=
        fmt::format(" `${}` in vector index associated with field @{}", clause.parameter, node.field->name);
    for (const auto& [name, value] : clause.attributes) text += fmt::format(", {} = {}", name, value);
    if (!clause.distance_name.empty()) text += fmt::format(", yields distance as `{}`", clause.distance_name);
    return text + '}';
  }

  void print(const Node& node) {
    const auto leaf = [&](const std::string& text) { line(text + attributes_of(node)); };
    const std::string fields = fields_of(node);
    switch (node.kind) {
      case Node::Kind::kNothing:
        return line("<empty>");
      case Node::Kind::kEverything:
        return leaf("<WILDCARD>");
      case Node::Kind::kWord:
        return print_word(node);
      case Node::Kind::kPrefix:
        return leaf(fields + "PREFIX{" + node.text + "*}");
      case Node::Kind::kSuffix:
        return leaf(fields + "SUFFIX{*" + node.text + "}");
      case Node::Kind::kInfix:
        return leaf(fields + "INFIX{*" + node.text + "*}");
      case Node::Kind::kPattern:
        return leaf(fields + "WILDCARD{" + node.text + "}");
      case Node::Kind::kFuzzy:
        return leaf(fields + "FUZZY{" + node.text + "}");
      case Node::Kind::kAll:
        return print_group(node, fields + "INTERSECT {");
      case Node::Kind::kPhrase:
        return print_group(node, fields + "EXACT {");
      case Node::Kind::kAny:
        return print_group(node, fields + "UNION {");
      case Node::Kind::kNot:
        return print_group(node, fields + "NOT{");
      case Node::Kind::kOptional:
        return print_group(node, fields + "OPTIONAL{");
      case Node::Kind::kTags:
        is_in_tags_ = true;
        print_group(node, "TAG:@" + node.field->name + " {");
        is_in_tags_ = false;
        return;
      case Node::Kind::kRange:
        return leaf(fmt::format("NUMERIC {{{:f} {} @{} {} {:f}}}", node.range.min,
                                node.range.excludes_min ? "<" : "<=", node.field->name,
                                node.range.excludes_max ? "<" : "<=", node.range.max));
      case Node::Kind::kCircle:
        return leaf(fmt::format("GEO {}:{{{:f},{:f} --> {:f} {}}}", node.field->name,
                                node.circle.center.longitude, node.circle.center.latitude, node.circle.radius,
                                lowercase(node.circle.unit)));
      case Node::Kind::kMissing:
        return leaf("ISMISSING{" + node.field->name + "}");
      case Node::Kind::kNearest:
      case Node::Kind::kWithin:
        if (node.children.empty()) return leaf("VECTOR " + describe_vectors(node));
        return print_group(node, "VECTOR {", " => " + describe_vectors(node));
    }
  }

  const Index& index_;
  const QueryOptions& options_;
  std::vector<std::string> lines_;
  size_t depth_ = 0;
  bool is_in_tags_ = false;
};

// The last line is empty.
Result<std::vector<std::string>> explain_query(Call& call) {
  const Index& index = *RK_TRY(find_index(call, call.arg(1)))->index;
  const SearchRequest request =
      RK_TRY(parse_search_request(index.definition(), call.config(), Args(call.args_from(2))));
  std::vector<std::string> lines = TreePrinter(index, request.options).lines_of(request.query.root);
  lines.emplace_back();
  return lines;
}

Status ft_explain(Call& call) {
  const std::vector<std::string> lines = RK_TRY(explain_query(call));
  return call.reply().bulk(fmt::format("{}", fmt::join(lines, "\n")));
}

Status ft_explaincli(Call& call) {
  const std::vector<std::string> lines = RK_TRY(explain_query(call));
  call.reply().array(lines.size());
  for (const std::string& line : lines) call.reply().simple(line);
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.explain", ft_explain, min_words(3), kRead, {},
     "index query [DIALECT dialect]", "Shows how a query is understood.", kNotInRead},
    {"ft.explaincli", ft_explaincli, min_words(3), kRead, {},
     "index query [DIALECT dialect]", "Shows how a query is understood, as an array of lines.",
     kNotInRead},
};
// clang-format on

}  // namespace

void add_explain_commands(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
