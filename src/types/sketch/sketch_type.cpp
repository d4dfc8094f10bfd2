#include "types/sketch/sketch_type.hpp"

namespace rk {
namespace {

// Everything but the runs is encoded at the start. The runs are then cut from the frozen bytes as those go
// by.
class SlicedSketch final : public rdb::SlicedValue {
 public:
  SlicedSketch(rdb::ModuleId id, const Entry& entry, FunctionRef<void(rdb::ModuleOutput&, SaveRun)> save)
      : frozen_(entry.box()->freeze()) {
    rdb::ModuleOutput items(framing_);
    items.begin(id);
    save(items, [&](Sketch::Run run) {
      items.begin_string(run.size);
      gaps_.push_back({framing_.buffer.size(), run});
    });
    items.end();
  }

  bool write_some(rdb::Output& out) override {
    if (frozen_->read_some([&](const Element& piece) { pass_on(piece.name, out); })) return true;
    write_framing(framing_.buffer.size(), out);
    return false;
  }

 private:
  struct Gap {
    size_t in_framing_at;
    Sketch::Run unwritten;
  };

  void write_framing(size_t end, rdb::Output& out) {
    out.buffer.append(framing_.buffer.view().substr(framing_written_, end - framing_written_));
    framing_written_ = end;
  }

  void pass_on(std::string_view piece, rdb::Output& out) {
    const size_t piece_at = std::exchange(read_, read_ + piece.size());
    for (; next_gap_ < gaps_.size() && gaps_[next_gap_].unwritten.at < read_; ++next_gap_) {
      auto& [in_framing_at, run] = gaps_[next_gap_];
      write_framing(in_framing_at, out);
      const std::string_view part = piece.substr(run.at - piece_at, run.size);
      out.buffer.append(part);
      run = {run.at + part.size(), run.size - part.size()};
      if (run.size > 0) return;
    }
  }

  std::unique_ptr<Frozen> frozen_;
  rdb::Output framing_{0};
  std::vector<Gap> gaps_;
  size_t next_gap_ = 0;
  size_t framing_written_ = 0;
  size_t read_ = 0;
};

}  // namespace

std::unique_ptr<rdb::SlicedValue> slice_sketch(rdb::ModuleId id, const Entry& entry,
                                               FunctionRef<void(rdb::ModuleOutput&, SaveRun)> save) {
  return std::make_unique<SlicedSketch>(id, entry, save);
}

}  // namespace rk
