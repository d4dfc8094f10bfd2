#include "redkite/resp/writer.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"
#include "redkite/base/numbers.hpp"

namespace rk {
namespace {

constexpr std::string_view kCrlf = "\r\n";
constexpr size_t kLongestHeader = 24;
// From here on, a system call of its own costs less than a copy.
constexpr size_t kLargeBulkBytes = size_t{128} * 1024;

char* put_crlf(char* out) { return out + kCrlf.copy(out, 2); }

inline char* put_header(char* out, char kind, int64_t number) {
  *out++ = kind;
  if (number < 0 || number >= 100) return put_crlf(std::to_chars(out, out + 20, number).ptr);
  *out = static_cast<char>('0' + number / 10);
  out += number >= 10 ? 1 : 0;
  *out = static_cast<char>('0' + number % 10);
  return put_crlf(out + 1);
}

inline char* put_bulk(char* out, std::string_view bytes) {
  return put_crlf(copy_bytes(put_header(out, '$', static_cast<int64_t>(bytes.size())), bytes));
}

char* put_shape(char* out, Reply::Shape shape, size_t count, bool resp3) {
  if (resp3) return put_header(out, "*%~>"[static_cast<int>(shape)], static_cast<int64_t>(count));
  return put_header(out, '*', static_cast<int64_t>(shape == Reply::Shape::kMap ? 2 * count : count));
}

}  // namespace

inline bool RespWriter::is_full() { return out_.size() > kUnquestionedBytes && !may_grow(); }

Ok RespWriter::line(char kind, std::string_view text) {
  char* out = out_.reserve(text.size() + 3);
  *out++ = kind;
  for (const char c : text) *out++ = c == '\r' || c == '\n' ? ' ' : c;
  out_.commit(put_crlf(out));
  return kOk;
}

Ok RespWriter::simple(std::string_view text) {
  constexpr std::string_view kOkLine = "+OK\r\n";  // The reply to most writes.
  if (text != "OK") return line('+', text);
  out_.commit(copy_bytes(out_.reserve(kOkLine.size()), kOkLine));
  return kOk;
}

Ok RespWriter::error(const Error& error) { return line('-', error.text); }

Ok RespWriter::integer(int64_t value) {
  out_.commit(put_header(out_.reserve(kLongestHeader), ':', value));
  return kOk;
}

Ok RespWriter::bulk(std::string_view bytes) {
  if (is_full()) return kOk;
  if (bytes.size() >= kLargeBulkBytes) return large_bulk(bytes);
  out_.commit(put_bulk(out_.reserve(kLongestHeader + bytes.size() + 2), bytes));
  return kOk;
}

Ok RespWriter::large_bulk(std::string_view bytes) {
  out_.commit(put_header(out_.reserve(kLongestHeader), '$', static_cast<int64_t>(bytes.size())));
  append_large(bytes);
  out_.append(kCrlf);
  return kOk;
}

Ok RespWriter::null() {
  if (resp3_) {
    out_.append("_\r\n");
  } else {
    out_.append("$-1\r\n");
  }
  return kOk;
}

Ok RespWriter::null_array() { return resp3_ ? null() : line('*', "-1"); }

Ok RespWriter::boolean(bool value) { return resp3_ ? line('#', value ? "t" : "f") : integer(value ? 1 : 0); }

Ok RespWriter::real(double value) { return real_text(NumberText(value)); }

Ok RespWriter::real_text(std::string_view digits) { return resp3_ ? line(',', digits) : bulk(digits); }

Ok RespWriter::big_number(std::string_view digits) { return resp3_ ? line('(', digits) : bulk(digits); }

Ok RespWriter::verbatim(std::string_view text, std::string_view format) {
  if (!resp3_ || is_full()) return bulk(text);
  out_.commit(
      put_header(out_.reserve(kLongestHeader), '=', static_cast<int64_t>(format.size() + 1 + text.size())));
  for (const std::string_view part : {format, std::string_view(":"), text, kCrlf}) out_.append(part);
  return kOk;
}

Ok RespWriter::header(Shape shape, size_t count) {
  out_.commit(put_shape(out_.reserve(kLongestHeader), shape, count, resp3_));
  return kOk;
}

Reply::Open RespWriter::open() {
  ++open_headers_;
  return {out_.size()};
}

Ok RespWriter::close(Open open, size_t count, Shape shape) {
  char text[kLongestHeader];
  RK_DCHECK(has_open_header());
  insert_header(open.position, {text, put_shape(text, shape, count, resp3_)});
  --open_headers_;
  return kOk;
}

void write_command(Buffer& out, Argv words) {
  out.commit(put_header(out.reserve(kLongestHeader), '*', static_cast<int64_t>(words.size())));
  for (const std::string_view word : words)
    out.commit(put_bulk(out.reserve(kLongestHeader + word.size() + 2), word));
}

}  // namespace rk
