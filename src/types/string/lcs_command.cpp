// LCS, by Hyyrö's bit-parallel form of the usual table: a cell is one bit, which says whether the length
// stays the same as in the cell to its left.

#include <algorithm>
#include <bit>
#include <vector>

#include "redkite/engine/command_table.hpp"
#include "types/string/string.hpp"
#include "types/string/string_limit.hpp"

namespace rk {
namespace {

class LengthTable {
 public:
  LengthTable(std::string_view a, std::string_view b)
      : words_(b.size() / 64 + 1), bits_((a.size() + 1) * words_, UINT64_MAX) {
    // For each byte that a has, a row of bits that say where b has it. Row 0 is for all other bytes.
    std::array<uint16_t, 256> row_of{};
    uint16_t rows = 1;
    for (const unsigned char c : a) {
      const bool is_new = row_of[c] == 0;
      row_of[c] = is_new ? rows : row_of[c];
      rows += is_new ? 1 : 0;
    }
    std::vector<uint64_t> places(rows * words_);
    for (size_t j = 0; j < b.size(); ++j) {
      places[row_of[static_cast<unsigned char>(b[j])] * words_ + j / 64] |= uint64_t{1} << j % 64;
    }
    for (size_t i = 0; i < a.size(); ++i) {
      const uint64_t* matches = &places[row_of[static_cast<unsigned char>(a[i])] * words_];
      __uint128_t sum = 0;
      for (size_t word = 0; word < words_; ++word) {
        const uint64_t above = bits_[i * words_ + word];
        sum = (sum >> 64) + above + (above & matches[word]);
        bits_[(i + 1) * words_ + word] = static_cast<uint64_t>(sum) | (above & ~matches[word]);
      }
    }
  }

  // Of the first `i` bytes of a and the first `j` of b.
  size_t length(size_t i, size_t j) const {
    size_t flat = std::popcount(bits_[i * words_ + j / 64] & ((uint64_t{1} << j % 64) - 1));
    for (size_t word = 0; word < j / 64; ++word) flat += std::popcount(bits_[i * words_ + word]);
    return j - flat;
  }
  bool same_as_left(size_t i, size_t j) const {
    return (bits_[i * words_ + (j - 1) / 64] >> (j - 1) % 64 & 1) != 0;
  }

 private:
  size_t words_;
  std::vector<uint64_t> bits_;
};

struct Match {
  size_t in_a;
  size_t in_b;
  size_t length;
};

// Last first.
std::vector<Match> common_runs(const LengthTable& table, std::string_view a, std::string_view b) {
  std::vector<Match> runs;
  for (size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    if (a[i - 1] != b[j - 1]) {
      if (table.same_as_left(i, j)) {
        --j;
      } else {
        --i;
      }
      continue;
    }
    if (runs.empty() || runs.back().in_a != i || runs.back().in_b != j) runs.push_back({});
    runs.back() = {--i, --j, runs.back().length + 1};
  }
  return runs;
}

struct LcsOptions {
  bool length = false;
  bool indexes = false;
  bool match_lengths = false;
  int64_t shortest_match = 0;
};

Result<LcsOptions> parse_lcs_options(Args args) {
  static constexpr Error kBoth{"ERR If you want both the length and indexes, please just use IDX."};
  LcsOptions options;
  while (args.more()) {
    if (args.take("LEN")) {
      options.length = true;
    } else if (args.take("IDX")) {
      options.indexes = true;
    } else if (args.take("WITHMATCHLEN")) {
      options.match_lengths = true;
    } else if (args.take("MINMATCHLEN", 1)) {
      options.shortest_match = RK_TRY(parse_integer(args.next()));
    } else {
      return err::kSyntax;
    }
  }
  if (options.length && options.indexes) return kBoth;
  return options;
}

Ok reply_with_indexes(Reply& reply, std::vector<Match> runs, size_t length, const LcsOptions& options) {
  std::erase_if(runs, [&](const Match& run) { return std::cmp_less(run.length, options.shortest_match); });
  reply.map(2);
  reply.bulk("matches");
  reply.array(runs.size());
  for (const Match& run : runs) {
    reply.array(options.match_lengths ? 3 : 2);
    reply.array_of(run.in_a, run.in_a + run.length - 1);
    reply.array_of(run.in_b, run.in_b + run.length - 1);
    if (options.match_lengths) reply.value(run.length);
  }
  return reply.field("len", length);
}

Status lcs(Call& call) {
  static constexpr Error kNotStrings{"ERR The specified keys must contain string values"};
  static constexpr Error kTooLarge{
      "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len"};
  auto first = call.read<String>(call.arg(1));
  auto second = call.read<String>(call.arg(2));
  if (!first.ok() || !second.ok()) return kNotStrings;
  const LcsOptions options = RK_TRY(parse_lcs_options(Args(call.args_from(3))));
  const std::string_view a = (*first)->view();
  const std::string_view b = (*second)->view();
  if ((a.size() + 1) * (b.size() + 1) > longest_string(call) / 4) return kTooLarge;  // Redis's limit.

  const LengthTable table(a, b);
  const size_t length = table.length(a.size(), b.size());
  if (options.length) return call.reply().value(length);
  const std::vector<Match> runs = common_runs(table, a, b);
  if (options.indexes) return reply_with_indexes(call.reply(), runs, length, options);
  std::string common;
  for (size_t i = runs.size(); i-- > 0;) common += a.substr(runs[i].in_a, runs[i].length);
  return call.reply().bulk(common);
}

// clang-format off
constexpr Command kCommands[] = {
    {"lcs", lcs, min_words(3), kRead, {keys(use::kRead, 1, 2)},
     "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]", "Finds two strings' longest common subsequence."},
};
// clang-format on

}  // namespace

void add_lcs_command(CommandTable& table) { table.add(Group::kString, kCommands); }

}  // namespace rk
