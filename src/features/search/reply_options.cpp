#include "features/search/reply_options.hpp"

#include "redkite/resp/reply.hpp"

namespace rk::search {

Result<ResultPage> parse_page(Args& args, size_t largest_offset, size_t largest_count) {
  static constexpr Error kIncomplete{"SEARCH_PARSE_ARGS LIMIT requires two arguments"};
  static constexpr Error kNotNumeric{"SEARCH_PARSE_ARGS LIMIT needs two numeric arguments"};
  static constexpr Error kOnlyOffset{"SEARCH_LIMIT_OVER The `offset` of the LIMIT must be 0 when `num` is 0"};
  if (args.remaining() < 2) return kIncomplete;
  const size_t offset = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kNotNumeric));
  const size_t count = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kNotNumeric));
  if (count == 0 && offset != 0) return kOnlyOffset;
  if (count > largest_count) return fail("SEARCH_LIMIT_OVER LIMIT exceeds maximum of {}", largest_count);
  if (offset > largest_offset) return fail("SEARCH_LIMIT_OVER OFFSET exceeds maximum of {}", largest_offset);
  return ResultPage{offset, count};
}

Result<Format> parse_format(Args& args) {
  static constexpr Error kIncomplete{"SEARCH_VALUE_BAD Need an argument for FORMAT"};
  if (!args.more()) return kIncomplete;
  if (args.take("STRING")) return Format::kString;
  if (args.take("EXPAND")) return Format::kExpand;
  return fail("SEARCH_PARSE_ARGS FORMAT {} is not supported", args.next());
}

Result<JsonForm> json_form(const Reply& reply, const Definition& definition, int dialect, Format format) {
  static constexpr Error kNeedsResp3{"SEARCH_VALUE_BAD EXPAND format is only supported with RESP3"};
  static constexpr Error kNeedsJson{"SEARCH_VALUE_BAD EXPAND format is only supported with JSON"};
  if (format == Format::kString) return dialect < 3 ? JsonForm::kFirstMatch : JsonForm::kAllMatches;
  if (!reply.speaks_resp3()) return kNeedsResp3;
  if (definition.source != Source::kJson) return kNeedsJson;
  return JsonForm::kExpanded;
}

void reply_value(Reply& reply, expression::Value value, JsonForm form) {
  using Kind = expression::Value::Kind;
  if (value.kind() == Kind::kMatches) value = value.items()[1];
  if (value.is_text()) {
    reply.bulk(value.text());
  } else if (value.has_items()) {
    const bool is_map = value.kind() == Kind::kMap;
    reply.header(is_map ? Reply::Shape::kMap : Reply::Shape::kArray, value.items().size() / (is_map ? 2 : 1));
    for (const expression::Value& item : value.items()) reply_value(reply, item, form);
  } else if (!value.is_number()) {
    reply.null();
  } else if (form != JsonForm::kExpanded) {
    reply.bulk(expression::PrintedNumber(value.number()).view());
  } else if (const std::optional<int64_t> whole = expression::to_whole(value.number())) {
    reply.integer(*whole);
  } else {
    reply.real(value.number());
  }
}

void begin_results_map(Reply& reply, JsonForm form) {
  reply.map(5);
  reply.simple("attributes");
  reply.array(0);
  reply.simple("format");
  reply.simple(form == JsonForm::kExpanded ? "EXPAND" : "STRING");
  reply.simple("results");
}

void end_results_map(Reply& reply, size_t total, std::span<const std::string_view> warnings) {
  reply.simple("total_results");
  reply.value(total);
  reply.simple("warning");
  reply_warnings(reply, warnings);
}

void reply_warnings(Reply& reply, std::span<const std::string_view> warnings) {
  reply.array(warnings.size());
  for (const std::string_view warning : warnings) reply.simple(warning);
}

}  // namespace rk::search
