#include "redkite/rdb/file_writer.hpp"

#include <deque>

#include <fmt/core.h>

#include "rdb/checksum.hpp"
#include "rdb/sliced_value.hpp"
#include "rdb/value_writer.hpp"

namespace rk::rdb {
namespace {

constexpr size_t kPieceBytes = size_t{256} * 1024;
constexpr size_t kLargeValueBytes = size_t{16} * 1024;

std::string header_for(int version) { return fmt::format("REDIS{:04}", version); }

// A run of records, in pieces so that it never has to be moved as it grows.
struct Lane {
  explicit Lane(size_t most_compressed_bytes) : out(most_compressed_bytes) {}

  size_t size() const { return piece_bytes + out.buffer.size(); }
  void end_piece() {
    piece_bytes += out.buffer.size();
    if (!out.buffer.empty()) pieces.push_back(std::move(out.buffer));
  }
  void end_piece_if_full() {
    if (out.buffer.size() >= kPieceBytes) end_piece();
  }
  void append(Lane& other) {
    if (other.size() == 0) return;
    end_piece();
    other.end_piece();
    for (; !other.pieces.empty(); other.pieces.pop_front()) pieces.push_back(std::move(other.pieces.front()));
    piece_bytes += std::exchange(other.piece_bytes, 0);
    db = std::exchange(other.db, -1);
  }

  std::deque<Buffer> pieces;
  size_t piece_bytes = 0;
  Output out;
  int db = -1;
};

struct LargeValue {
  int db;
  std::string key;
  UnixMs deadline;
  KeyUse use;
  Code code;
  std::unique_ptr<SlicedValue> value;
};

}  // namespace

class FileWriter::State {
 public:
  explicit State(Plan given)
      : plan(std::move(given)),
        version(plan.functions.empty() ? kPlainVersion : kFunctionsVersion),
        ready(plan.most_compressed_bytes),
        held_back(plan.most_compressed_bytes) {}

  Code choose_code(const Entry& entry) {
    const Code code = code_for(entry, plan.stream_defaults);
    if (code > kStream) version = std::max(version, first_version_with(code));
    return code;
  }

  void start_record(Lane& lane, int db, std::string_view key, UnixMs deadline, KeyUse use, Code code) {
    Output& out = lane.out;
    if (db != lane.db) select(lane, db);
    if (deadline != kNever) {
      out.byte(kDeadlineMs);
      out.fixed(deadline);
    }
    if (use.idle_seconds) {
      out.byte(kIdle);
      out.length(*use.idle_seconds);
    }
    if (use.frequency) {
      out.byte(kFrequency);
      out.byte(*use.frequency);
    }
    out.byte(code);
    out.string(key);
  }

  void queue_large_value(int db, const Entry& entry, KeyUse use) {
    const Code code = choose_code(entry);
    large_values.push_back(
        {db, std::string(entry.key()), entry.deadline(), use, code, slice_value(code, entry)});
  }

  void pass_on(std::string_view bytes, FunctionRef<void(std::string_view)> take) {
    crc = checksum(bytes, crc);
    drained_bytes += bytes.size();
    take(bytes);
  }

  Plan plan;
  int version;
  std::string sent_header;  // Empty until the first bytes go.
  Lane ready;
  Lane held_back;
  std::deque<LargeValue> large_values;
  bool inside_large_value = false;
  uint64_t crc = 0;
  uint64_t drained_bytes = 0;
  bool checksum_is_due = false;

 private:
  void select(Lane& lane, int db) {
    lane.db = db;
    lane.out.byte(kSelect);
    lane.out.length(db);
    const DatabaseSize size = std::exchange(plan.sizes[db], {});
    if (size.keys == 0) return;
    lane.out.byte(kSizeHint);
    lane.out.length(size.keys);
    lane.out.length(size.timed_keys);
  }
};

FileWriter::FileWriter(Plan plan) : state_(std::make_unique<State>(std::move(plan))) {
  Output& out = state_->ready.out;
  for (const auto& [name, value] : state_->plan.aux) {
    out.byte(kAux);
    out.string(name);
    out.string(value);
  }
  for (const std::string& source : state_->plan.functions) {
    out.byte(kFunction);
    out.string(source);
  }
}

FileWriter::~FileWriter() = default;

void FileWriter::add(int db, const Entry& entry, KeyUse use) {
  Lane& lane = state_->inside_large_value ? state_->held_back : state_->ready;
  const Code code = state_->choose_code(entry);
  state_->start_record(lane, db, entry.key(), entry.deadline(), use, code);
  write_value(lane.out, code, entry);
  lane.end_piece_if_full();
}

void FileWriter::add_in_slices(int db, const Entry& entry, KeyUse use) {
  if (!entry.boxed() || entry.box()->memory_bytes() < kLargeValueBytes) return add(db, entry, use);
  state_->queue_large_value(db, entry, use);
}

void FileWriter::borrow_string(int db, const Entry& entry, KeyUse use) {
  state_->queue_large_value(db, entry, use);
}

void FileWriter::copy_borrowed_part(const Entry& entry, size_t offset, size_t count) {
  for (LargeValue& large : state_->large_values) large.value->preserve(entry, offset, count);
}

void FileWriter::copy_borrowed(const Entry& entry) {
  for (LargeValue& large : state_->large_values) large.value->let_go_of(entry);
}

void FileWriter::raise_version_for(const Entry& entry) { state_->choose_code(entry); }

bool FileWriter::has_unwritten_values() const { return !state_->large_values.empty(); }

void FileWriter::write_some() {
  State& state = *state_;
  LargeValue& large = state.large_values.front();
  if (!state.inside_large_value) {
    state.start_record(state.ready, large.db, large.key, large.deadline, large.use, large.code);
  }
  state.inside_large_value = large.value->write_some(state.ready.out);
  state.ready.end_piece_if_full();
  if (state.inside_large_value) return;
  state.large_values.pop_front();
  state.ready.append(state.held_back);
}

void FileWriter::finish() {
  state_->ready.out.byte(kEnd);
  state_->checksum_is_due = true;
}

size_t FileWriter::ready_bytes() const {
  return state_->ready.size() + (state_->checksum_is_due ? sizeof(uint64_t) : 0);
}

void FileWriter::drain_some(FunctionRef<void(std::string_view)> take) {
  State& state = *state_;
  Lane& lane = state.ready;
  std::string& header = state.sent_header;
  if (header.empty()) {
    header = header_for(state.version);
    return state.pass_on(header, take);
  }
  if (lane.size() == 0 && std::exchange(state.checksum_is_due, false)) {
    const uint64_t crc =
        revise_checksum(state.crc, header, header_for(state.version), state.drained_bytes - header.size());
    lane.out.fixed(state.plan.checksum ? crc : 0);
  }
  if (lane.pieces.empty()) lane.end_piece();
  if (lane.pieces.empty()) return;
  Buffer& piece = lane.pieces.front();
  const std::string_view bytes = piece.view().substr(0, 2 * kPieceBytes);
  state.pass_on(bytes, take);
  lane.piece_bytes -= bytes.size();
  piece.consume(bytes.size());
  if (piece.empty()) lane.pieces.pop_front();
}

size_t FileWriter::held_bytes() const {
  size_t bytes = state_->ready.size() + state_->held_back.size();
  for (const LargeValue& large : state_->large_values) bytes += large.value->preserved_bytes();
  return bytes;
}

std::optional<std::string> FileWriter::revised_header() const {
  std::string header = header_for(state_->version);
  if (header == state_->sent_header) return std::nullopt;
  return header;
}

}  // namespace rk::rdb
