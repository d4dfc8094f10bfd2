#include "types/string/long_string.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "redkite/base/memory/memory.hpp"

namespace rk {

class LongString::Reading final : public FrozenInPlace {
 public:
  explicit Reading(LongString& string) : FrozenInPlace(string, string.view().size()), string_(string) {
    string.reading_ = this;
  }
  ~Reading() override { string_.reading_ = nullptr; }

  bool read_some(FunctionRef<void(const Element&)> visit) override {
    const size_t stop = size() - read_ <= 2 * kBytesPerRead ? size() : read_ + kBytesPerRead;
    while (read_ < stop) {
      const auto old = old_pieces_.begin();
      const size_t unchanged_until = old == old_pieces_.end() ? stop : std::min(stop, old->first);
      if (read_ < unchanged_until) {
        visit({string_.view().substr(read_, unchanged_until - read_)});
        read_ = unchanged_until;
      } else {
        visit({old->second});
        read_ += old->second.size();
        old_bytes_.subtract(old->second.size() + kBookkeepingBytes);
        old_pieces_.erase(old);
      }
    }
    return read_ < size();
  }

  // Old pieces never overlap, and each starts on a multiple of kPieceBytes, as `read_` does.
  void preserve(size_t first, size_t end) {
    end = std::min((end + kPieceBytes - 1) / kPieceBytes * kPieceBytes, size());
    for (size_t at = std::max(first / kPieceBytes * kPieceBytes, read_); at < end;) {
      const auto next = old_pieces_.upper_bound(at);
      const size_t covered_until =
          next == old_pieces_.begin() ? 0 : std::prev(next)->first + std::prev(next)->second.size();
      if (covered_until > at) {
        at = covered_until;
        continue;
      }
      const size_t until = std::min({end, at + kBytesPerRead, next == old_pieces_.end() ? end : next->first});
      old_pieces_.emplace_hint(next, at, string_.view().substr(at, until - at));
      old_bytes_.add(until - at + kBookkeepingBytes);
      at = until;
    }
  }

 private:
  static constexpr size_t kPieceBytes = 256;
  // Copying is all that reading takes, so a slice can be long. A string of up to two is read in one piece, so
  // that it can be compressed.
  static constexpr size_t kBytesPerRead = 4 * kSliceBytes;
  static constexpr size_t kBookkeepingBytes = 144;
  static_assert(kBytesPerRead % kPieceBytes == 0);

  LongString& string_;
  size_t read_ = 0;
  std::map<size_t, std::string> old_pieces_;  // By offset; none before `read_`.
};

std::unique_ptr<Box> LongString::clone() const {
  auto copy = std::make_unique<LongString>();
  copy->bytes_ = bytes_;
  return copy;
}

std::unique_ptr<Frozen> LongString::freeze() { return std::make_unique<Reading>(*this); }

std::span<char> LongString::allocate(size_t size) {
  RK_CHECK(!bytes_);
  bytes_ = Shared<SharedBytes>::make(size);
  return {bytes_.change().data(), size};
}

void LongString::grow(size_t size) {
  const size_t old_size = view().size();
  RK_CHECK(size >= old_size);
  SharedBytes& bytes = bytes_.change();
  bytes.resize(size);
  memory::fill_with_zeros({bytes.data() + old_size, size - old_size});
}

std::span<char> LongString::change(size_t first, size_t end) {
  if (reading_ != nullptr) reading_->preserve(first, end);
  return {bytes_.change().data(), view().size()};
}

}  // namespace rk
