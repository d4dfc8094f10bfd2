#include "server/tls/tls_settings.hpp"

#include <stdexcept>

#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "redkite/config/config.hpp"

namespace rk {
namespace {

using Context = std::shared_ptr<SSL_CTX>;
using Text = Setting<std::string>;

void check(bool accepted, const Text& setting) {
  if (!accepted)
    throw std::runtime_error(fmt::format("Cannot use {} {}: {}", setting.name(), *setting, take_tls_error()));
}

// Hands the setting to one of OpenSSL's functions, unless it is empty.
void apply(int (*function)(SSL_CTX*, const char*), SSL_CTX* context, const Text& setting) {
  check(setting->empty() || function(context, setting->c_str()) == 1, setting);
}

void use_identity(SSL_CTX* context, const Text& certificate, const Text& key, const Text& passphrase) {
  for (const Text* needed : {&certificate, &key})
    if ((*needed)->empty()) throw std::runtime_error(fmt::format("TLS needs {}", needed->name()));
  // Without a callback of ours, OpenSSL would ask for a missing passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb_userdata(context, const_cast<std::string*>(&*passphrase));
  SSL_CTX_set_default_passwd_cb(context, [](char* to, int room, int, void* text) {
    return static_cast<int>(static_cast<std::string*>(text)->copy(to, room));
  });
  apply(SSL_CTX_use_certificate_chain_file, context, certificate);
  check(SSL_CTX_use_PrivateKey_file(context, key->c_str(), SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_check_private_key(context) == 1,
        key);
}

void verify_peers(SSL_CTX* context, const Config& config, int mode) {
  if (mode != SSL_VERIFY_NONE && config.tls_ca_cert_file->empty() && config.tls_ca_cert_dir->empty())
    throw std::runtime_error("TLS needs tls-ca-cert-file or tls-ca-cert-dir, to check peers' certificates");
  apply(SSL_CTX_load_verify_file, context, config.tls_ca_cert_file);
  apply(SSL_CTX_load_verify_dir, context, config.tls_ca_cert_dir);
  SSL_CTX_set_verify(context, mode, nullptr);
}

void allow_protocols(SSL_CTX* context, TlsProtocols allowed) {
  if (!(allowed.v1_0 || allowed.v1_1 || allowed.v1_2 || allowed.v1_3)) allowed = {.v1_2 = true, .v1_3 = true};
  SSL_CTX_set_min_proto_version(context, TLS1_VERSION);
  SSL_CTX_set_options(context, (allowed.v1_0 ? 0 : SSL_OP_NO_TLSv1) | (allowed.v1_1 ? 0 : SSL_OP_NO_TLSv1_1) |
                                   (allowed.v1_2 ? 0 : SSL_OP_NO_TLSv1_2) |
                                   (allowed.v1_3 ? 0 : SSL_OP_NO_TLSv1_3));
}

void use_dh_parameters(SSL_CTX* context, const Text& path) {
  SSL_CTX_set_dh_auto(context, path->empty() ? 1 : 0);
  if (path->empty()) return;
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path->c_str(), "r"), BIO_free);
  EVP_PKEY* parameters = file ? PEM_read_bio_Parameters(file.get(), nullptr) : nullptr;
  const bool taken = parameters != nullptr && SSL_CTX_set0_tmp_dh_pkey(context, parameters) == 1;
  if (!taken) EVP_PKEY_free(parameters);
  check(taken, path);
}

void cache_sessions(SSL_CTX* context, const Config& config) {
  // OpenSSL resumes a session with a client certificate only if the context has a name.
  static constexpr unsigned char kName[] = "redkite";
  SSL_CTX_set_session_id_context(context, kName, sizeof kName);
  SSL_CTX_sess_set_cache_size(context, *config.tls_session_cache_size);
  SSL_CTX_set_timeout(context, *config.tls_session_cache_timeout);
  if (*config.tls_session_caching) return;
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
}

Context new_context(const SSL_METHOD* method, const Config& config) {
  Context context(SSL_CTX_new(method), SSL_CTX_free);
  if (context == nullptr) throw std::runtime_error("Cannot start TLS: " + take_tls_error());
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  allow_protocols(context.get(), *config.tls_protocols);
  apply(SSL_CTX_set_cipher_list, context.get(), config.tls_ciphers);
  apply(SSL_CTX_set_ciphersuites, context.get(), config.tls_ciphersuites);
  return context;
}

Context server_context(const Config& config) {
  static constexpr std::array kModes{SSL_VERIFY_NONE, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                                     SSL_VERIFY_PEER};
  Context context = new_context(TLS_server_method(), config);
  use_identity(context.get(), config.tls_cert_file, config.tls_key_file, config.tls_key_file_pass);
  verify_peers(context.get(), config, kModes[static_cast<size_t>(*config.tls_auth_clients)]);
  use_dh_parameters(context.get(), config.tls_dh_params_file);
  cache_sessions(context.get(), config);
  if (*config.tls_prefer_server_ciphers) SSL_CTX_set_options(context.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
  return context;
}

// A context of its own, so that nobody can resume here a session that began without a certificate.
Context strict_server_context(const Config& config) {
  Context context = server_context(config);
  verify_peers(context.get(), config, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT);
  return context;
}

Context client_context(const Config& config) {
  Context context = new_context(TLS_client_method(), config);
  if (!config.tls_client_cert_file->empty()) {
    use_identity(context.get(), config.tls_client_cert_file, config.tls_client_key_file,
                 config.tls_client_key_file_pass);
  } else if (!config.tls_cert_file->empty()) {
    use_identity(context.get(), config.tls_cert_file, config.tls_key_file, config.tls_key_file_pass);
  }
  verify_peers(context.get(), config, SSL_VERIFY_PEER);
  return context;
}

}  // namespace

TlsSettings::TlsSettings(const Config& config) : config_(config) {
  if (const SettingError error = reload()) throw std::runtime_error(*error);
  for (const AnySetting* setting : config.all()) {
    if (!setting->name().starts_with("tls-")) continue;
    setting->on_change([this] {
      const SettingError error = reload();
      return error ? "Unable to update TLS configuration. " + *error : error;
    });
  }
}

SettingError TlsSettings::reload() {
  try {
    Context server = *config_.tls_port != 0 ? server_context(config_) : server_;
    Context strict_server = *config_.tls_cluster ? strict_server_context(config_) : strict_server_;
    client_ = *config_.tls_replication || *config_.tls_cluster ? client_context(config_) : client_;
    strict_server_ = std::move(strict_server);
    server_ = std::move(server);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::unique_ptr<TlsStream> TlsSettings::new_stream(TlsStream::Role role) const {
  return std::make_unique<TlsStream>(role == TlsStream::Role::kServer ? *server_ : *client_, role);
}

std::unique_ptr<TlsStream> TlsSettings::new_strict_stream() const {
  return std::make_unique<TlsStream>(*strict_server_, TlsStream::Role::kServer);
}

}  // namespace rk
