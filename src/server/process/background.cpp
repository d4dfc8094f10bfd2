#include "server/process/background.hpp"

#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redkite/base/system_call.hpp"

namespace rk {
namespace {

int await_start(pid_t child, int from_child) {
  if (char ready = 0; read(from_child, &ready, 1) == 1) return EXIT_SUCCESS;
  int status = 0;
  waitpid(child, &status, 0);
  const bool said_why = WIFEXITED(status) && WEXITSTATUS(status) != EXIT_SUCCESS;
  if (!said_why) fmt::print(stderr, "redkite-server: a signal or SHUTDOWN stopped it before it was ready\n");
  return EXIT_FAILURE;
}

}  // namespace

Background::Background() {
  while (null_device_ <= STDERR_FILENO) null_device_ = checked(open("/dev/null", O_RDWR), "/dev/null");
}

Background::~Background() { close(null_device_); }

void Background::detach() {
  int ends[2];
  checked(pipe(ends), "pipe");
  if (const pid_t child = checked(fork(), "fork"); child != 0) {
    close(ends[1]);
    std::_Exit(await_start(child, ends[0]));
  }
  close(ends[0]);
  to_parent_ = ends[1];
  setsid();
  dup2(null_device_, STDIN_FILENO);
  dup2(null_device_, STDOUT_FILENO);
}

void Background::report_ready() {
  if (to_parent_ < 0) return;
  dup2(null_device_, STDERR_FILENO);
  [[maybe_unused]] const ssize_t sent = write(to_parent_, "+", 1);  // The parent may have been killed.
  close(std::exchange(to_parent_, -1));
}

}  // namespace rk
