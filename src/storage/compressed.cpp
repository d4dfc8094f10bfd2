#include "redkite/storage/compressed.hpp"

#include <algorithm>
#include <array>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/slab.hpp"

namespace rk {
namespace {

constinit std::array<Codec*, CompressedHeader::kCodecLimit> codecs{};
constinit size_t codec_count = 0;
constinit Codec::Totals all_totals;

// The caller fills in the value and sets the form.
Entry* make_entry_like(const Entry& model, size_t value_size) {
  Entry* entry = Entry::make(model.key(), value_size, model.deadline());
  entry->set_stamp(model.stamp());
  entry->set_marked(model.marked());
  entry->set_pinned(model.pinned());
  return entry;
}

// With the unused end of its block. A deadline may come and go, so that is left out.
size_t bytes_taken_by_value(const Entry& entry, size_t value_size) {
  const size_t entry_size = Entry::size_for(entry.key().size(), value_size, kNever);
  return value_size + Slab::good_size(entry_size) - entry_size;
}

Codec::Totals totals_of(const Entry& compressed) {
  return {.values = 1,
          .plain_bytes = bytes_taken_by_value(compressed, CompressedHeader::of(compressed).plain_size),
          .stored_bytes = bytes_taken_by_value(compressed, compressed.value().size())};
}

size_t& bytes_of_copies() { return memory::transient_bytes(memory::Transient::kBuffers); }

}  // namespace

bool Codec::can_make_another() { return codec_count < codecs.size(); }

Codec& Codec::of(const Entry& compressed) {
  RK_DCHECK(compressed.compressed());
  return *codecs[CompressedHeader::of(compressed).codec];
}

const Codec::Totals& Codec::totals_of_all() { return all_totals; }

Codec::Codec() : number_(std::ranges::find(codecs, nullptr) - codecs.begin()) {
  RK_CHECK(can_make_another());
  codecs[number_] = this;
  ++codec_count;
}

Codec::~Codec() {
  RK_CHECK(totals_.values == 0);
  codecs[number_] = nullptr;
  --codec_count;
}

Entry* Codec::make_entry(const Entry& plain, std::string_view encoded) {
  RK_CHECK(can_be_compressed(plain));
  Entry* entry = make_entry_like(plain, CompressedHeader::kBytes + encoded.size());
  *entry->value_data() = plain.compressed_tag();
  const auto plain_size = static_cast<uint32_t>(plain.value().size());
  CompressedHeader{.plain_size = plain_size, .codec = number_, .recent_reads = 0}.write_to(*entry);
  copy_bytes(entry->value_data() + CompressedHeader::kBytes, encoded);
  entry->set_form(Form::kCompressed);

  if (totals_.values == 0) held_by_values_ = shared_from_this();
  const Totals added = totals_of(*entry);
  for (Totals* totals : {&totals_, &all_totals}) {
    totals->values += added.values;
    totals->plain_bytes += added.plain_bytes;
    totals->stored_bytes += added.stored_bytes;
  }
  return entry;
}

void Codec::forget(const Entry& compressed) {
  Codec& codec = of(compressed);
  const Totals removed = totals_of(compressed);
  for (Totals* totals : {&codec.totals_, &all_totals}) {
    totals->values -= removed.values;
    totals->plain_bytes -= removed.plain_bytes;
    totals->stored_bytes -= removed.stored_bytes;
  }
  if (codec.totals_.values == 0) codec.held_by_values_.reset();
}

Entry* make_plain_entry(const Entry& compressed) {
  const size_t size = CompressedHeader::of(compressed).plain_size;
  Entry* entry = make_entry_like(compressed, size);
  Codec::of(compressed)
      .decode(compressed.value().substr(CompressedHeader::kBytes), {entry->value_data(), size});
  entry->set_form(compressed.form_before_compression());
  return entry;
}

size_t plain_total_size(const Entry& entry) {
  if (!entry.compressed()) return entry.total_size();
  return Entry::size_for(entry.key().size(), CompressedHeader::of(entry).plain_size, entry.deadline());
}

void PlainEntry::make_copy() {
  copy_ = make_plain_entry(*entry_);
  entry_ = copy_;
  bytes_of_copies() += Slab::good_size(copy_->total_size());
}

void PlainEntry::destroy_copy() {
  bytes_of_copies() -= Slab::good_size(copy_->total_size());
  Entry::destroy(copy_);
}

}  // namespace rk
