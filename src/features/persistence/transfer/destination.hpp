// MIGRATE's connections to other servers. They block, and each step on them has a timeout.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "features/persistence/transfer/cipher.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class Destination {
 public:
  // All that makes one connection as good as another.
  struct Address {
    bool operator==(const Address&) const = default;

    std::string host;
    std::string port;
    std::string db;
    std::vector<std::string> credentials;
    bool uses_tls = false;
  };

  explicit Destination(Address address) : address_(std::move(address)) {}
  Destination(const Destination&) = delete;
  ~Destination() { disconnect(); }

  const Address& address() const { return address_; }
  // Connects, logs in and selects the database. `cipher` is null without TLS.
  Status open(std::unique_ptr<Cipher> cipher, int64_t timeout_ms);
  // Whether the other server has left the connection alone since its last reply.
  bool is_untouched() const;
  void set_timeout(int64_t timeout_ms) const;

  Status send(std::string_view requests);
  // A status or an error, with its sign.
  Result<std::string> read_line();
  static Status verdict_on(std::string_view line);

 private:
  Status connect_socket(int64_t timeout_ms);
  Status shake_hands();
  Status run(Argv words);
  Status send_raw(std::string_view bytes) const;
  Status send_records();
  Status receive_some();
  void disconnect();

  Address address_;
  int fd_ = -1;
  std::unique_ptr<Cipher> cipher_;
  Buffer input_;
};

// Resharding sends a few keys at a time. A connection for each batch would soon use up the machine's ports.
class Destinations {
 public:
  explicit Destinations(Engine& engine);

  Result<std::unique_ptr<Destination>> take(Destination::Address address, int64_t timeout_ms);
  // Only one on which every reply has been read.
  void keep(std::unique_ptr<Destination> destination);

 private:
  struct Idle {
    std::unique_ptr<Destination> destination;
    int64_t since_ns;
  };

  void close_unused();

  Engine& engine_;
  std::list<Idle> idle_;  // The longest idle first.
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
