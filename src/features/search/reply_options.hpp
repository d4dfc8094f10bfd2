// LIMIT and FORMAT, which say how much of a result a reply has and in what form.
#pragma once

#include "features/search/index/stored_document.hpp"
#include "redkite/engine/args.hpp"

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

}  // namespace rk::search
