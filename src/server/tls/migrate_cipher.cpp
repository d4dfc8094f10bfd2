#include "server/tls/migrate_cipher.hpp"

#include "features/persistence/transfer/cipher.hpp"
#include "redkite/engine/engine.hpp"
#include "server/tls/tls_settings.hpp"

namespace rk {
namespace {

class TlsCipher final : public Cipher {
 public:
  explicit TlsCipher(const TlsSettings& settings) : stream_(settings.new_stream(TlsStream::Role::kClient)) {}

  bool is_open() const override { return stream_->state() == TlsStream::State::kOpen; }
  bool decrypt(std::string_view arrived, Buffer& plain) override {
    stream_->decrypt(arrived, plain);
    return stream_->state() != TlsStream::State::kFailed;
  }
  void encrypt(std::string_view plain) override { stream_->encrypt(plain); }
  Buffer& unsent() override { return stream_->unsent; }

 private:
  std::unique_ptr<TlsStream> stream_;
};

}  // namespace

void install_migrate_cipher(Engine& engine, const TlsSettings& settings) {
  engine.feature<Ciphers>().start = [&settings] { return std::make_unique<TlsCipher>(settings); };
}

}  // namespace rk
