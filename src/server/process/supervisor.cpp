#include "server/process/supervisor.hpp"

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdlib>

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "redkite/base/log.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr int64_t kNsBetweenReports = 1'000'000'000;
// A load may take any time in all, but one that makes no progress for this long is stuck.
constexpr int64_t kLongestStallUs = 120'000'000;

// The protocol of sd_notify(3), since libsystemd cannot go into a static program.
void send_to_systemd(std::string_view state) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string_view path = std::getenv("NOTIFY_SOCKET");
  const size_t size = path.copy(address.sun_path, sizeof address.sun_path);
  if (path.starts_with('@')) address.sun_path[0] = '\0';  // An abstract name.
  const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  sendto(fd, state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + size);
  close(fd);
}

}  // namespace

Supervised find_service_manager(Supervised wanted) {
  const auto started_by = [wanted](Supervised manager, const char* variable) {
    return (wanted == manager || wanted == Supervised::kAuto) && std::getenv(variable) != nullptr;
  };
  if (started_by(Supervised::kSystemd, "NOTIFY_SOCKET")) return Supervised::kSystemd;
  if (started_by(Supervised::kUpstart, "UPSTART_JOB")) return Supervised::kUpstart;
  if (wanted == Supervised::kSystemd || wanted == Supervised::kUpstart)
    log::warning("Ignoring `supervised`: that service manager did not start this process");
  return Supervised::kNo;
}

// STOPPING waits until the data is saved: a failed save keeps the server running, and systemd would kill it.
Supervisor::Supervisor(Engine& engine, Supervised manager)
    : clock_(engine.clock),
      manager_(manager),
      on_progress_(engine.feature<Durability>().loading_progress,
                   std::bind_front(&Supervisor::report_progress, this)),
      on_started_(engine.feature<Durability>().started, [this] { report_ready(); }),
      on_stop_(engine.hooks.stop, [this] { notify("STOPPING=1\nSTATUS=Stopping"); }),
      on_info_(engine.hooks.info, [manager, &setting = engine.config.supervised](Info& info) {
        info.add(Info::kServer, "process_supervised",
                 print_choice(setting.spec().domain, static_cast<int>(manager)));
      }) {}

void Supervisor::notify(const std::string& state) const {
  if (manager_ == Supervised::kSystemd) send_to_systemd(state);
}

void Supervisor::report_progress(uint64_t done_bytes, uint64_t total_bytes) {
  if (clock_.steady_ns() < next_report_ns_) return;
  next_report_ns_ = clock_.steady_ns() + kNsBetweenReports;
  notify(fmt::format("STATUS=Loading data: {}%\nEXTEND_TIMEOUT_USEC={}",
                     done_bytes * 100 / std::max<uint64_t>(total_bytes, 1), kLongestStallUs));
}

void Supervisor::report_ready() {
  on_progress_.stop();
  notify("READY=1\nSTATUS=Ready to accept connections");
  if (manager_ == Supervised::kUpstart) std::raise(SIGSTOP);  // Its `expect stop`.
}

}  // namespace rk
