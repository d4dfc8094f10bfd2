// The compressed form of a value that lives in its entry:
//
//   tag:1  plain size, codec, recent reads:4  what the codec wrote
//
// The core can only turn that back into the plain form. What to compress, when and how is the business of
// features/compression; docs/architecture/compression.md has the whole design. Only for the loop's thread.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "redkite/base/memory/transient.hpp"
#include "redkite/storage/record.hpp"

namespace rk {

struct CompressedHeader {
  static constexpr size_t kBytes = 5;  // With the tag.
  static constexpr size_t kLargestPlainSize = (size_t{1} << 17) - 1;
  static constexpr size_t kCodecLimit = size_t{1} << 12;
  static constexpr unsigned kMostReads = 7;

  static CompressedHeader of(const Entry& entry) { return load<CompressedHeader>(entry.value().data() + 1); }
  void write_to(Entry& entry) const { store(entry.value_data() + 1, *this); }

  uint32_t plain_size : 17;
  uint32_t codec : 12;
  uint32_t recent_reads : 3;
};
static_assert(1 + sizeof(CompressedHeader) == CompressedHeader::kBytes);

// Whether the value is plain and could take the compressed form. One whose parts have deadlines stays plain,
// so that expiry never has to decompress.
inline bool can_be_compressed(const Entry& entry) {
  return entry.form() < Form::kPackedHashWithDeadlines &&
         entry.value().size() <= CompressedHeader::kLargestPlainSize;
}

// What some values were compressed with. It must be made by make_shared, since its values keep it alive.
// Like the slabs, the codecs belong to the process, so that destroying an entry needs nothing but the entry.
class Codec : public std::enable_shared_from_this<Codec> {
 public:
  struct Totals {
    size_t values = 0;
    size_t plain_bytes = 0;
    size_t stored_bytes = 0;
  };

  static bool can_make_another();
  static Codec& of(const Entry& compressed);
  static const Totals& totals_of_all();
  // For whoever destroys or overwrites a compressed value.
  static void forget(const Entry& compressed);

  Codec();
  Codec(const Codec&) = delete;
  virtual ~Codec();

  // A new entry that is like `plain` in all but its form.
  [[nodiscard]] Entry* make_entry(const Entry& plain, std::string_view encoded);
  // It cannot fail. `plain` has exactly the size that the value had.
  virtual void decode(std::string_view encoded, std::span<char> plain) const = 0;

  const Totals& totals() const { return totals_; }

 private:
  uint16_t number_;
  Totals totals_;
  std::shared_ptr<Codec> held_by_values_;
};

// A new entry that is like `compressed` in all but its form.
[[nodiscard]] Entry* make_plain_entry(const Entry& compressed);

// The size that the entry has, or would have, in its plain form.
size_t plain_total_size(const Entry& entry);

// For reading the value of an entry that was taken straight from a table, and so may be compressed. It is
// that entry if it is plain, and otherwise a copy, whose memory is transient.
class PlainEntry {
 public:
  explicit PlainEntry(const Entry& stored) : entry_(&stored) {
    if (stored.compressed()) make_copy();
  }
  PlainEntry(PlainEntry&& other) noexcept
      : entry_(other.entry_), copy_(std::exchange(other.copy_, nullptr)) {}
  ~PlainEntry() {
    if (copy_ != nullptr) destroy_copy();
  }

  const Entry& operator*() const { return *entry_; }
  const Entry* operator->() const { return entry_; }

 private:
  void make_copy();
  void destroy_copy();

  const Entry* entry_;
  Entry* copy_ = nullptr;
};

}  // namespace rk
