#include "redkite/engine/journal.hpp"

#include <array>

#include "redkite/base/check.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/resp/writer.hpp"

namespace rk {

void Journal::record(int db, Argv words) {
  RK_DCHECK(!words.empty() && db >= kAnyDatabase);
  if (!active()) return;
  begin_effect(db);
  write_command(pending_, words);
}

void Journal::record_encoded(int db, std::string_view command) {
  if (!active()) return;
  begin_effect(db);
  pending_.append(command);
}

void Journal::forward(int first_db, std::string_view bytes, int last_db) {
  if (!active()) return;
  record_encoded(first_db, bytes);
  selected_db_ = last_db;
}

void Journal::begin_effect(int db) {
  if (depth_ > 0 && unit_effects_++ == 0) unit_start_ = pending_.size();
  if (db == kAnyDatabase || db == selected_db_) return;
  write_command(pending_, std::array<std::string_view, 2>{"SELECT", NumberText(db)});
  selected_db_ = db;
}

void Journal::close_transaction() {
  pending_.insert(unit_start_, "*1\r\n$5\r\nMULTI\r\n");
  pending_.append("*1\r\n$4\r\nEXEC\r\n");
}

void Journal::flush() {
  const size_t whole = finished_bytes();
  if (whole == 0) return;
  // Taken out first, so that listeners see the offset of its end and may record more.
  Buffer bytes = std::exchange(pending_, Buffer());
  pending_.append(bytes.view().substr(whole));
  unit_start_ = 0;
  flushed_bytes_ += static_cast<int64_t>(whole);
  flushed(bytes.view().substr(0, whole));
}

void Journal::cut() {
  flush();
  selected_db_ = kAnyDatabase;
}

}  // namespace rk
