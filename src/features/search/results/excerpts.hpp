// HIGHLIGHT and SUMMARIZE: a field's text with the matched words marked, or cut down to the parts around
// them.
#pragma once

#include <span>
#include <string>

#include "features/search/index/index.hpp"
#include "redkite/engine/args.hpp"

namespace rk::search {

// In both, no fields means every text field. `parse` reads what follows the keyword.
struct Highlighting {
  static Result<Highlighting> parse(Args& args);

  Argv fields;
  std::string_view open = "<b>";
  std::string_view close = "</b>";
};

struct Summarizing {
  static Result<Summarizing> parse(Args& args);

  Argv fields;
  size_t most_fragments = 3;
  size_t words_per_fragment = 20;
  std::string_view separator = "... ";
};

// `terms` are those that the document matched, and are sorted. It gives nothing if neither applies to the
// field.
std::optional<std::string> make_excerpt(const Index& index, const Field& field, std::string_view text,
                                        Language language, std::span<const std::string> terms,
                                        const std::optional<Highlighting>& highlighting,
                                        const std::optional<Summarizing>& summarizing);

}  // namespace rk::search
