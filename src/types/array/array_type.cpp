// The array type's descriptor and file format.

#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "redkite/rdb/value_reader.hpp"
#include "types/array/commands.hpp"
#include "types/array/leaves.hpp"

namespace rk::arrays {
namespace {

constexpr rdb::Layout kLayout{rdb::Code{28}, 14};

// What follows an element's index. Redis takes any value as a kString, and so that is all we write.
enum SavedKind : uint8_t { kString, kInteger, kDouble, kShortString };

void write_head(rdb::Output& out, size_t count, uint64_t next_insert) {
  out.length(count);
  const bool has_inserted = next_insert != 0;
  out.length(has_inserted ? 1 : 0);
  if (has_inserted) out.length(next_insert - 1);
}

void write_run(rdb::Output& out, const Run& run) {
  run.walk_up({0, run.count()}, [&out](const Item& item) {
    Cell::Room room;
    out.length(item.index);
    out.length(kString);
    out.string(item.cell.text(room));
    return true;
  });
}

uint64_t read_index(rdb::Input& in) {
  const uint64_t index = in.length();
  rdb::require(index <= kLastIndex, "an array's index is out of range");
  return index;
}

// Redis saves a text as a double only if it reads like this.
std::string_view print_double(double number, rdb::Scratch& scratch) {
  std::string text(NumberText(number).view());
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  char* const kept = scratch.take(text.size());
  return {kept, text.copy(kept, text.size())};
}

std::string_view read_text(rdb::Input& in) {
  constexpr size_t kLongestShortString = 7;
  const uint64_t kind = in.length();
  if (kind == kInteger) return in.scratch().print(in.fixed<int64_t>());
  if (kind == kDouble) return print_double(in.fixed<double>(), in.scratch());
  rdb::require(kind == kString || kind == kShortString, "an array's element is of an unknown kind");
  const std::string_view text = in.string();
  rdb::require(kind == kString || text.size() <= kLongestShortString, "an array's short string is too long");
  return text;
}

void read_array(rdb::Input& in, Array& array) {
  const size_t count = in.count();
  rdb::require(count > 0, "an array is empty");
  const uint64_t has_inserted = in.length();
  rdb::require(has_inserted <= 1, "an array's flag is unknown");
  const uint64_t next_insert = has_inserted == 1 ? read_index(in) + 1 : 0;
  uint64_t lowest_free = 0;
  Run::Items items;
  for (size_t left = count; left > 0;) {
    const std::span batch(items.data(), std::min(left, items.size()));
    for (Item& item : batch) {
      item.index = read_index(in);
      rdb::require(item.index >= lowest_free, "an array's indexes are out of order");
      lowest_free = item.index + 1;
      item.cell = Cell(read_text(in));
    }
    array.append(batch);
    left -= batch.size();
  }
  array.seek(next_insert);
}

class SlicedArray final : public rdb::SlicedValue {
 public:
  explicit SlicedArray(const Leaves& leaves)
      : leaves_(leaves.lend()), count_(leaves.size()), next_insert_(leaves.next_insert) {}

  bool write_some(rdb::Output& out) override {
    if (next_ == 0) write_head(out, count_, next_insert_);
    for (size_t bytes = 0; bytes < Frozen::kSliceBytes && next_ < leaves_.size(); ++next_) {
      const Loan<Leaf> leaf = std::move(leaves_[next_]);
      write_run(out, leaf->run());
      bytes += leaf->size;
    }
    return next_ < leaves_.size();
  }

 private:
  memory::TransientVector<Loan<Leaf>> leaves_;
  size_t count_;
  uint64_t next_insert_;
  size_t next_ = 0;
};

class ArrayType final : public ValueType {
 public:
  ArrayType() : ValueType(Array::kType, "array", {.codes = {kLayout.code}}) {}

  std::string_view encoding(const Entry& /*entry*/) const override { return "sliced-array"; }

  // Redis hashes a word for each empty index, which could take years. So we follow it only while they are
  // few.
  void digest(Digest& digest, const Entry& entry) const override {
    constexpr uint32_t kTypeNumber = 7;
    constexpr uint64_t kMostEmptyIndexes = 100'000;
    const View<Array> array(&entry);
    const bool is_very_sparse = array->length() - array->count() > kMostEmptyIndexes;
    digest.append_number(kTypeNumber);
    uint64_t next = 0;
    array->walk(kEveryIndex, [&](const Item& item) {
      if (is_very_sparse) {
        digest.append(NumberText(item.index));
      } else {
        while (next++ < item.index) digest.append("(null)");
      }
      Cell::Room room;
      digest.append(item.cell.text(room));
      return true;
    });
  }

  rdb::Layout layout_for(const Entry& /*entry*/) const override { return kLayout; }

  void save(rdb::Output& out, rdb::Code /*code*/, const Entry& entry) const override {
    const View<Array> array(&entry);
    write_head(out, array->count(), array->next_insert());
    array->walk_runs(kEveryIndex, [&out](const Run& run, Positions /*all*/) {
      write_run(out, run);
      return true;
    });
  }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code code, const Entry& entry) const override {
    if (!entry.boxed()) return ValueType::slice(code, entry);
    return std::make_unique<SlicedArray>(*View<Array>(&entry)->leaves());
  }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code /*code*/) const override {
    return reader.build<Array>([&in](Array& array) { read_array(in, array); });
  }
};

}  // namespace
}  // namespace rk::arrays

namespace rk {

void install_arrays(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<arrays::ArrayType>());
  arrays::add_write_commands(engine.commands);
  arrays::add_read_commands(engine.commands);
  arrays::add_aggregate_commands(engine.commands);
  arrays::add_grep_commands(engine.commands);
}

}  // namespace rk
