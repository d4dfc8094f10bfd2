#include "features/persistence/background_file.hpp"

#include "redkite/base/check.hpp"

namespace rk {

void BackgroundFile::post(std::function<void()> work) {
  ++waiting_jobs_;
  worker_.post([this, work = std::move(work)] {
    try {
      if (!stopped_) work();
    } catch (const std::system_error& error) {
      failure_ = error.what();
      stopped_ = true;
    }
    --waiting_jobs_;
  });
}

void BackgroundFile::write(std::string_view bytes) {
  backlog_bytes_ += bytes.size();
  in_memory_.set(backlog_bytes_);
  post([this, copy = memory::HelperBuffer(bytes)] {
    file_.write(copy);
    backlog_bytes_ -= copy.size();
  });
}

void BackgroundFile::overwrite_start(std::string_view bytes) {
  post([this, copy = std::string(bytes)] { file_.overwrite_start(copy); });
}

void BackgroundFile::sync() {
  post([this] { file_.sync(); });
}

void BackgroundFile::commit() {
  post([this] { file_.commit(); });
}

bool BackgroundFile::poll() {
  in_memory_.set(backlog_bytes_);
  return waiting_jobs_ == 0;
}

Replacement& BackgroundFile::file() {
  RK_CHECK(waiting_jobs_ == 0);
  return file_;
}

}  // namespace rk
