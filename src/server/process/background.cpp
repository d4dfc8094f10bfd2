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

// Only when it is needed, since an empty root has none.
int open_null_device() { return checked(open("/dev/null", O_RDWR), "/dev/null"); }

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
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open_null_device();  // It takes the lowest free number.
  }
}

Background::~Background() {
  if (null_device_ >= 0) close(null_device_);
}

void Background::detach() {
  null_device_ = open_null_device();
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
