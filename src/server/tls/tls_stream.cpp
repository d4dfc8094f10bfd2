#include "server/tls/tls_stream.hpp"

#include <cstring>

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace rk {
namespace {

// Far more than a handshake and a piece of output: a peer that provokes alerts and reads nothing.
constexpr size_t kMostUnsentBytes = size_t{4} << 20;

TlsStream& stream_of(BIO* bio) { return *static_cast<TlsStream*>(BIO_get_data(bio)); }

}  // namespace

std::string take_tls_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  const char* reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  return reason == nullptr ? "unknown TLS error" : reason;
}

BIO* TlsStream::new_bio(TlsStream& stream) {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "redkite");
    BIO_meth_set_read_ex(method, [](BIO* bio, char* to, size_t room, size_t* count) {
      std::string_view& arrived = stream_of(bio).arrived_;
      *count = arrived.copy(to, room);
      arrived.remove_prefix(*count);
      BIO_clear_retry_flags(bio);
      if (*count == 0) BIO_set_retry_read(bio);
      return *count == 0 ? 0 : 1;
    });
    BIO_meth_set_write_ex(method, [](BIO* bio, const char* bytes, size_t size, size_t* count) {
      stream_of(bio).unsent.append({bytes, size});
      *count = size;
      return 1;
    });
    BIO_meth_set_ctrl(method,
                      [](BIO*, int command, auto, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }();
  BIO* bio = BIO_new(kMethod);
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, &stream);
  BIO_set_init(bio, 1);
  return bio;
}

TlsStream::TlsStream(SSL_CTX& context, Role role) : ssl_(SSL_new(&context)) {
  if (ssl_ == nullptr) throw std::bad_alloc();
  BIO* bio = new_bio(*this);
  SSL_set_bio(ssl_, bio, bio);
  if (role == Role::kServer) {
    SSL_set_accept_state(ssl_);
  } else {
    SSL_connect(ssl_);
  }
}

TlsStream::~TlsStream() { SSL_free(ssl_); }

bool TlsStream::peer_has_finished() const { return (SSL_get_shutdown(ssl_) & SSL_RECEIVED_SHUTDOWN) != 0; }

std::optional<std::string> TlsStream::peer_name() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_);
  if (certificate == nullptr || SSL_get_verify_result(ssl_) != X509_V_OK) return std::nullopt;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0) return std::nullopt;
  unsigned char* text = nullptr;
  const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  if (size < 0) return std::nullopt;
  std::string name(text, text + size);  // With its length, so that "admin\0.example" is not "admin".
  OPENSSL_free(text);
  return name;
}

void TlsStream::decrypt(std::string_view arrived, Buffer& plain) {
  if (state_ == State::kFailed) return;
  ERR_clear_error();  // SSL_get_error would take any old entry for this call's.
  arrived_ = arrived;
  int error = SSL_ERROR_NONE;
  // Without read-ahead OpenSSL takes one record at a time, and this has room for the largest.
  while (error == SSL_ERROR_NONE && !arrived_.empty()) {
    char* room = plain.reserve(SSL3_RT_MAX_PLAIN_LENGTH);
    size_t count = 0;
    if (SSL_read_ex(ssl_, room, SSL3_RT_MAX_PLAIN_LENGTH, &count) == 1) {
      plain.commit(room + count);
    } else {
      error = SSL_get_error(ssl_, 0);
    }
  }
  arrived_ = {};
  if (error != SSL_ERROR_NONE && error != SSL_ERROR_WANT_READ && error != SSL_ERROR_ZERO_RETURN) {
    const auto verdict = SSL_get_verify_result(ssl_);
    const std::string reason = take_tls_error();
    return fail(verdict == X509_V_OK ? reason : reason + ": " + X509_verify_cert_error_string(verdict));
  }
  if (unsent.size() > kMostUnsentBytes) return fail("the peer does not read");
  if (state_ == State::kHandshake && SSL_is_init_finished(ssl_) == 1) state_ = State::kOpen;
}

void TlsStream::encrypt(std::string_view plain) {
  size_t count = 0;
  if (SSL_write_ex(ssl_, plain.data(), plain.size(), &count) != 1) fail(take_tls_error());
}

void TlsStream::finish() {
  if (state_ == State::kOpen && SSL_shutdown(ssl_) < 0) ERR_clear_error();
}

void TlsStream::fail(std::string reason) {
  state_ = State::kFailed;
  failure_ = std::move(reason);
}

}  // namespace rk
