// LIMIT and FORMAT, which say how much of a result a reply has and in what form, and the writing of that
// form.
#pragma once

#include "features/search/index/stored_document.hpp"
#include "redkite/engine/args.hpp"

namespace rk {
class Reply;
}

namespace rk::search {

struct ResultPage {
  size_t offset = 0;
  size_t count = 10;
};

// These two read what follows their keyword.
Result<ResultPage> parse_page(Args& args, size_t largest_offset, size_t largest_count);
enum class Format : uint8_t { kString, kExpand };
Result<Format> parse_format(Args& args);

Result<JsonForm> json_form(const Reply& reply, const Definition& definition, int dialect, Format format);

// Numbers are texts, unless the form is kExpanded.
void reply_value(Reply& reply, expression::Value value, JsonForm form);

// In RESP3, FT.SEARCH and FT.AGGREGATE answer with one map. These write what comes before and after its array
// of results.
void begin_results_map(Reply& reply, JsonForm form);
void end_results_map(Reply& reply, size_t total, std::span<const std::string_view> warnings);
void reply_warnings(Reply& reply, std::span<const std::string_view> warnings);

}  // namespace rk::search
