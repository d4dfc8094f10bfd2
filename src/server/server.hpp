// The engine's way to the world: one thread, on which asio runs timers and signals and watches our own epoll
// set of sockets.
#pragma once

#include <memory>

namespace rk {

class Engine;

class Server {
 public:
  // Listens. Throws if it cannot, with one line that names the cause.
  explicit Server(Engine& engine);
  ~Server();

  // Starts the engine's features, and serves until Hooks::stop.
  void run();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace rk
