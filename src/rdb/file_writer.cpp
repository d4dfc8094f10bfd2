#include "redkite/rdb/file_writer.hpp"

#include <deque>
#include <map>

#include <fmt/format.h>

#include "rdb/checksum.hpp"
#include "redkite/base/check.hpp"
#include "redkite/rdb/module.hpp"
#include "redkite/rdb/sliced_value.hpp"

namespace rk::rdb {
namespace {

constexpr size_t kPieceBytes = size_t{256} * 1024;
constexpr size_t kLargeValueBytes = size_t{16} * 1024;

std::string header_for(int version) { return fmt::format("REDIS{:04}", version); }

struct LargeValue {
  std::string key;
  FileWriter::KeyFacts facts;
  Code code;
  std::unique_ptr<SlicedValue> value;
};

// A series of records, in pieces so that it never has to be moved as it grows.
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
    db = std::exchange(other.db, kNoDatabase);
  }
  void drain(FileWriter::Take take) {
    for (end_piece(); !pieces.empty(); pieces.pop_front()) take(pieces.front().view());
    piece_bytes = 0;
    db = kNoDatabase;
  }

  static constexpr int kNoDatabase = -1;

  std::deque<Buffer> pieces;
  size_t piece_bytes = 0;
  Output out;
  int db = kNoDatabase;
  std::unique_ptr<SlicedValue> unfinished;  // The value of its last record, until all of that is written.
};

}  // namespace

class FileWriter::State {
 public:
  explicit State(Plan given)
      : plan(std::move(given)),
        version(plan.functions.empty() ? kPlainVersion : kFunctionsVersion),
        ready(plan.most_compressed_bytes),
        held_back(plan.most_compressed_bytes),
        aside(plan.most_compressed_bytes) {}

  Code choose_code(const Entry& entry) {
    const Layout layout = plan.formats->of(entry).layout_for(entry);
    version = std::max(version, layout.version);
    return layout.code;
  }

  void start_record(Lane& lane, std::string_view key, const KeyFacts& facts, Code code) {
    const auto& [db, deadline, use] = facts;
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

  void write_slice(Lane& lane) {
    if (lane.unfinished == nullptr) {
      RK_CHECK(!large_values.empty());
      LargeValue large = std::move(large_values.extract(large_values.begin()).mapped());
      start_record(lane, large.key, large.facts, large.code);
      lane.unfinished = std::move(large.value);
    }
    if (!lane.unfinished->write_some(lane.out)) lane.unfinished.reset();
    lane.end_piece_if_full();
  }

  void pass_on(std::string_view bytes, FunctionRef<void(std::string_view)> take) {
    crc = checksum(bytes, crc);
    drained_bytes += bytes.size();
    take(bytes);
  }

  Plan plan;
  int version;
  std::string sent_header;  // Empty until the first bytes go.
  std::string records_after_keys;
  Lane ready;
  Lane held_back;
  Lane aside;
  std::multimap<size_t, LargeValue> large_values;  // Smallest first: those free their memory soonest.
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
  out.buffer.append(module_aux_records(*state_->plan.formats, AuxPlace::kBeforeKeys));
  state_->records_after_keys = module_aux_records(*state_->plan.formats, AuxPlace::kAfterKeys);
}

FileWriter::~FileWriter() = default;

void FileWriter::add(const Entry& entry, const KeyFacts& facts) {
  Lane& lane = is_inside_value() ? state_->held_back : state_->ready;
  const Code code = state_->choose_code(entry);
  state_->start_record(lane, entry.key(), facts, code);
  state_->plan.formats->of(entry).save(lane.out, code, entry);
  lane.end_piece_if_full();
}

void FileWriter::add_in_slices(const Entry& entry, const KeyFacts& facts) {
  const size_t bytes = entry.box_bytes();
  if (bytes < kLargeValueBytes) return add(entry, facts);
  const Code code = state_->choose_code(entry);
  state_->large_values.emplace(bytes, LargeValue{std::string(entry.key()), facts, code,
                                                 state_->plan.formats->of(entry).slice(code, entry)});
}

void FileWriter::raise_version_for(const Entry& entry) { state_->choose_code(entry); }

bool FileWriter::has_unwritten_values() const { return is_inside_value() || !state_->large_values.empty(); }

void FileWriter::write_some() {
  state_->write_slice(state_->ready);
  if (!is_inside_value()) state_->ready.append(state_->held_back);
}

bool FileWriter::is_inside_value() const { return state_->ready.unfinished != nullptr; }

size_t FileWriter::held_back_bytes() const { return state_->held_back.size(); }

void FileWriter::set_records_aside(Take take) { state_->held_back.drain(take); }

bool FileWriter::has_value_to_set_aside() const {
  return is_inside_value_aside() || (is_inside_value() && !state_->large_values.empty());
}

bool FileWriter::is_inside_value_aside() const { return state_->aside.unfinished != nullptr; }

void FileWriter::set_value_aside(Take take) {
  state_->write_slice(state_->aside);
  state_->aside.drain(take);
}

void FileWriter::bring_back(std::string_view bytes) {
  RK_CHECK(!has_unwritten_values() && !is_inside_value_aside());
  state_->ready.out.buffer.append(bytes);
  state_->ready.end_piece_if_full();
}

void FileWriter::discard_some() {
  Lane& lane = is_inside_value_aside() ? state_->aside : state_->ready;
  state_->write_slice(lane);
  lane.drain([](std::string_view) {});
}

void FileWriter::finish() {
  RK_CHECK(!has_unwritten_values() && !is_inside_value_aside() && held_back_bytes() == 0);
  state_->ready.out.buffer.append(state_->records_after_keys);
  state_->ready.out.byte(kEnd);
  state_->checksum_is_due = true;
}

size_t FileWriter::ready_bytes() const {
  return state_->ready.size() + (state_->checksum_is_due ? sizeof(uint64_t) : 0);
}

void FileWriter::drain_some(Take take) {
  State& state = *state_;
  Lane& lane = state.ready;
  std::string& header = state.sent_header;
  if (header.empty()) {
    header = header_for(state.version);
    return state.pass_on(header, take);
  }
  if (lane.size() == 0 && state.checksum_is_due) {
    state.checksum_is_due = false;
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

size_t FileWriter::held_bytes() const { return state_->ready.size() + state_->held_back.size(); }

std::optional<std::string> FileWriter::revised_header() const {
  std::string header = header_for(state_->version);
  if (header == state_->sent_header) return std::nullopt;
  return header;
}

}  // namespace rk::rdb
