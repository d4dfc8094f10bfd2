#include "redkite/resp/output.hpp"

#include <algorithm>

namespace rk {

bool Output::append_loan(std::string_view bytes) {
  // A loan keeps the whole string, and makes the next write to it copy the whole. That is too much for a
  // small part of it.
  constexpr size_t kMostBytesKeptForEachSent = 4;
  Loan<SharedBytes> loan = SharedBytes::borrow(bytes);
  if (!loan || loan->view().size() > kMostBytesKeptForEachSent * bytes.size()) return false;
  loans_.push_back({.position = consumed_ + buffer_.size(), .unsent = bytes, .loan = std::move(loan)});
  lent_bytes_ += bytes.size();
  return true;
}

void Output::insert_in_buffer(size_t offset, std::string_view bytes) {
  buffer_.insert(offset, bytes);
  for (size_t i = loans_.size(); i > first_loan_ && offset_of(loans_[i - 1]) > offset; --i)
    loans_[i - 1].position += bytes.size();
}

void Output::truncate(size_t kept) {
  RK_CHECK(kept <= size());
  while (lent_bytes_ != 0) {
    Lent& last = loans_.back();
    const size_t end_of_last = offset_of(last) + lent_bytes_;
    if (kept >= end_of_last) break;
    buffer_.truncate(offset_of(last));
    const size_t dropped = std::min(end_of_last - kept, last.unsent.size());
    last.unsent.remove_suffix(dropped);
    lent_bytes_ -= dropped;
    if (!last.unsent.empty()) break;
    loans_.pop_back();
    tidy_loans();
  }
  buffer_.truncate(kept - lent_bytes_);
}

std::string_view Output::view() const {
  if (lent_bytes_ == 0) return buffer_.view();
  const Lent& first = loans_[first_loan_];
  return offset_of(first) == 0 ? first.unsent : buffer_.view().substr(0, offset_of(first));
}

std::span<std::string_view> Output::pieces(std::span<std::string_view> room) const {
  size_t count = 0;
  const auto add = [&](std::string_view piece) {
    if (!piece.empty() && count < room.size()) room[count++] = piece;
  };
  size_t offset = 0;
  for (const Lent& lent : std::span(loans_).subspan(first_loan_)) {
    if (count == room.size()) break;
    add(buffer_.view().substr(offset, offset_of(lent) - offset));
    add(lent.unsent);
    offset = offset_of(lent);
  }
  add(buffer_.view().substr(offset));
  return room.first(count);
}

void Output::consume(size_t count) {
  RK_CHECK(count <= size());
  while (count > 0 && lent_bytes_ != 0) {
    Lent& first = loans_[first_loan_];
    const size_t buffered = std::min(count, offset_of(first));
    const size_t lent = std::min(count - buffered, first.unsent.size());
    buffer_.consume(buffered);
    consumed_ += buffered;
    first.unsent.remove_prefix(lent);
    lent_bytes_ -= lent;
    count -= buffered + lent;
    if (!first.unsent.empty()) break;
    first.loan = {};
    ++first_loan_;
    tidy_loans();
  }
  buffer_.consume(count);
}

// Drops the places of the ended loans once they are half of all, so that each is moved about once.
void Output::tidy_loans() {
  if (2 * first_loan_ < loans_.size()) return;
  loans_.erase(loans_.begin(), loans_.begin() + static_cast<ptrdiff_t>(first_loan_));
  first_loan_ = 0;
  if (loans_.empty()) memory::reset_scratch(loans_);
}

}  // namespace rk
