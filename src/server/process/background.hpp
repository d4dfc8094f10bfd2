// `daemonize`. The process that the user started stays until the server is ready or has failed, so that its
// exit status and standard error tell which.
#pragma once

namespace rk {

class Background {
 public:
  // Also fills any standard descriptor that is closed, lest a client's socket take its number and get the
  // log.
  Background();
  Background(const Background&) = delete;
  ~Background();

  // Returns only in the new process.
  void detach();
  // Lets the waiting parent go, if there is one.
  void report_ready();

 private:
  int null_device_ = -1;
  int to_parent_ = -1;
};

}  // namespace rk
