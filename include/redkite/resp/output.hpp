// What a client has yet to be sent. Most of it is copied into one buffer. A long stored string is borrowed
// instead, so that it exists once however many slow clients are reading it:
//
//   buffer   *2 $200000 | CRLF $2 hi CRLF          sent as   *2 $200000 <string> CRLF $2 hi CRLF
//   loans               ^ <string>
//
// Sizes and counts are of the bytes as they are sent. Only for the loop's thread.
#pragma once

#include <span>
#include <string_view>

#include "redkite/base/memory/buffer.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/memory/shared_bytes.hpp"

namespace rk {

class Output {
 public:
  bool empty() const { return size() == 0; }
  size_t size() const { return buffer_.size() + lent_bytes_; }
  size_t lent_bytes() const { return lent_bytes_; }
  size_t loan_count() const { return loans_.size() - first_loan_; }
  // The memory that it has of its own.
  size_t capacity() const { return buffer_.capacity(); }

  // For appending.
  Buffer& buffer() { return buffer_; }
  void append(std::string_view bytes) { buffer_.append(bytes); }
  // Appends `bytes` without copying them, if they can be borrowed. Returns whether they could.
  bool append_loan(std::string_view bytes);
  // `offset` is a former size of the buffer. The bytes go after any loan that is at that very offset.
  void insert_in_buffer(size_t offset, std::string_view bytes);
  void truncate(size_t kept);

  // The bytes at the front that lie in one piece: all of them, unless some are lent.
  std::string_view view() const;
  // Fills `room` with the first pieces, and returns those.
  std::span<std::string_view> pieces(std::span<std::string_view> room) const;
  void consume(size_t count);

  void clear() { truncate(0); }
  // See Buffer::release.
  void release() {
    if (lent_bytes_ != 0) clear();
    buffer_.release();
  }

 private:
  struct Lent {
    size_t position;  // How many buffered bytes go before it, those counted by `consumed_` included.
    std::string_view unsent;
    Loan<SharedBytes> loan;
  };

  size_t offset_of(const Lent& lent) const { return lent.position - consumed_; }
  void tidy_loans();

  Buffer buffer_;
  size_t lent_bytes_ = 0;
  memory::TransientVector<Lent> loans_;  // In order. Those before `first_loan_` have been sent and ended.
  size_t first_loan_ = 0;
  size_t consumed_ = 0;  // Of the buffer, while there have been loans.
};

}  // namespace rk
