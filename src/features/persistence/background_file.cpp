#include "features/persistence/background_file.hpp"

#include "redkite/base/check.hpp"
#include "redkite/base/memory/scratch.hpp"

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
  // A copy counts at its size in the heap, and until it is freed, or the difference would pass for data.
  std::string copy(bytes);
  const size_t held_bytes = memory::heap_bytes_of(copy);
  backlog_bytes_ += held_bytes;
  transient_.set(backlog_bytes_);
  post([this, copy = std::move(copy), held_bytes]() mutable {
    file_.write(copy);
    std::string().swap(copy);
    backlog_bytes_ -= held_bytes;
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
  transient_.set(backlog_bytes_);
  return waiting_jobs_ == 0;
}

Replacement& BackgroundFile::file() {
  RK_CHECK(waiting_jobs_ == 0);
  return file_;
}

}  // namespace rk
