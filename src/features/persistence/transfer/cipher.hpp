// TLS for MIGRATE's connections. Only the server layer knows OpenSSL, so it fills in `start`.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "redkite/base/memory/buffer.hpp"

namespace rk {

class Engine;

// The client's side of one connection, from bytes to bytes.
class Cipher {
 public:
  virtual ~Cipher() = default;

  virtual bool is_open() const = 0;
  // Appends what the bytes carry to `plain`. Returns false if the connection has failed.
  virtual bool decrypt(std::string_view arrived, Buffer& plain) = 0;
  // Only while open.
  virtual void encrypt(std::string_view plain) = 0;
  // What is to be sent, from the first message of the handshake on.
  virtual Buffer& unsent() = 0;
};

struct Ciphers {
  explicit Ciphers(Engine& /*engine*/) {}

  // Only while `tls-cluster` is set.
  std::function<std::unique_ptr<Cipher>()> start;
};

}  // namespace rk
