#include "types/common/scan_options.hpp"

#include <cerrno>
#include <cstdlib>

#include "redkite/base/memory/buffer.hpp"

namespace rk {

Result<Cursor> parse_cursor(std::string_view text) {
  static constexpr Error kBadCursor{"ERR invalid cursor"};
  if (const auto canonical = to_integer(text))
    return *canonical < 0 ? kBadCursor : Result<Cursor>(*canonical);
  const std::string terminated(text);
  char* stop = nullptr;
  errno = 0;
  const Cursor cursor = std::strtoull(terminated.c_str(), &stop, 10);
  if (errno != 0 || text.empty() || *stop != '\0') return kBadCursor;
  return cursor;
}

Result<ScanOptions> parse_scan_options(Args args, std::optional<Type> scanned) {
  static constexpr Error kNoValuesHere{"ERR NOVALUES option can only be used in HSCAN"};
  ScanOptions options;
  while (args.more()) {
    if (args.take("COUNT", 1)) {
      const int64_t count = RK_TRY(parse_integer(args.next()));
      if (count < 1) return err::kSyntax;
      options.count = count;
    } else if (args.take("MATCH", 1)) {
      const std::string_view glob = args.next();
      RK_TRY(check_glob(glob));
      options.pattern = NamePattern(glob);
      options.glob = glob;
    } else if (!scanned && args.take("TYPE", 1)) {
      options.type = args.next();
    } else if (args.take("NOVALUES")) {
      if (scanned != Type::kHash) return kNoValuesHere;
      options.without_values = true;
    } else {
      return err::kSyntax;
    }
  }
  return options;
}

// The cursor comes first in the reply and last from the walk, so the words wait in a buffer.
Ok reply_with_page(Reply& reply, FunctionRef<Cursor(FunctionRef<void(std::string_view)>)> walk) {
  Buffer page;
  size_t count = 0;
  const Cursor next = walk([&](std::string_view word) {
    char* room = page.reserve(sizeof(size_t) + word.size());
    store(room, word.size());
    page.commit(copy_bytes(room + sizeof(size_t), word));
    ++count;
  });
  reply.array(2);
  reply.bulk(NumberText(next));
  reply.array(count);
  while (!page.empty()) {
    const std::string_view word(page.view().data() + sizeof(size_t), load<size_t>(page.view().data()));
    reply.bulk(word);
    page.consume(sizeof(size_t) + word.size());
  }
  return kOk;
}

}  // namespace rk
