// OpenSSL's contexts, kept in step with the tls-* settings. A change that OpenSSL refuses leaves the old ones
// in force, and open connections keep the context that they began with.
#pragma once

#include <memory>

#include "redkite/config/values.hpp"
#include "server/tls/tls_stream.hpp"

namespace rk {

struct Config;

class TlsSettings {
 public:
  // Throws if TLS is on and its settings cannot be used.
  explicit TlsSettings(const Config& config);

  bool serves() const { return server_ != nullptr; }
  // Only if it serves; or, for a client, while `tls-replication` or `tls-cluster` is set.
  std::unique_ptr<TlsStream> new_stream(TlsStream::Role role) const;
  // A server's stream that refuses a client without a certificate. Only while `tls-cluster` is set.
  std::unique_ptr<TlsStream> new_strict_stream() const;

 private:
  SettingError reload();

  const Config& config_;
  std::shared_ptr<ssl_ctx_st> server_;
  std::shared_ptr<ssl_ctx_st> strict_server_;
  std::shared_ptr<ssl_ctx_st> client_;
};

}  // namespace rk
