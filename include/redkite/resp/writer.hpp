// Writes replies and commands as RESP.
#pragma once

#include "redkite/base/memory/buffer.hpp"
#include "redkite/resp/argv.hpp"
#include "redkite/resp/reply.hpp"

namespace rk {

class RespWriter : public Reply {
 public:
  explicit RespWriter(Buffer& out, bool resp3 = false) : out_(out) { resp3_ = resp3; }

  // Line breaks in simple strings and errors become spaces.
  Ok simple(std::string_view text) final;
  Ok error(const Error& error) override;
  Ok integer(int64_t value) final;
  Ok bulk(std::string_view bytes) final;
  Ok null() final;
  Ok null_array() final;
  Ok boolean(bool value) final;
  Ok real(double value) final;
  Ok real_text(std::string_view digits) final;
  Ok big_number(std::string_view digits) final;
  Ok verbatim(std::string_view text, std::string_view format = "txt") final;
  Ok header(Shape shape, size_t count) final;
  Open open() final;
  Ok close(Open open, size_t count, Shape shape = Shape::kArray) final;

 protected:
  // A session overrides these two, to spare a large string its copy.
  virtual void append_large(std::string_view bytes) { out_.append(bytes); }
  virtual void insert_header(size_t offset, std::string_view header) { out_.insert(offset, header); }
  // Asked before each string once the buffer is past kUnquestionedBytes. After a no, strings are left out, so
  // the buffer must never be sent.
  virtual bool may_grow() { return true; }
  // While it has, offsets into the buffer must stay as they are.
  bool has_open_header() const { return open_headers_ != 0; }

  static constexpr size_t kUnquestionedBytes = size_t{16} << 20;

 private:
  bool is_full();
  Ok line(char kind, std::string_view text);
  Ok large_bulk(std::string_view bytes);

  Buffer& out_;
  int open_headers_ = 0;
};

void write_command(Buffer& out, Argv words);

}  // namespace rk
