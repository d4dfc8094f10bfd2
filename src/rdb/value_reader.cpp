#include "rdb/value_reader.hpp"

#include <array>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "rdb/streams.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/numbers.hpp"
#include "types/hash/hash.hpp"
#include "types/list/list.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/sorted_set.hpp"
#include "types/string/string.hpp"

namespace rk::rdb {
namespace {

// No longer collection is ever packed into its entry.
constexpr size_t kMostInOneBatch = 512;
constexpr const char* kRepeated = "a member or field comes twice";

bool names_differ(std::span<const Element> elements) {
  std::array<uint16_t, 2 * kMostInOneBatch> slots;  // Indexes, plus one.
  const size_t mask = std::bit_ceil(2 * elements.size()) - 1;
  std::fill_n(slots.begin(), mask + 1, 0);
  for (size_t i = 0; i < elements.size(); ++i) {
    size_t slot = hash_of(elements[i].name) & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      if (elements[slots[slot] - 1].name == elements[i].name) return false;
    }
    slots[slot] = i + 1;
  }
  return true;
}

bool add_new(Set& set, const Element& element) { return set.add(element.name); }
bool add_new(Hash& hash, const Element& element) { return hash.set(element); }

double score_in(std::string_view text) {
  const auto score = to_double(text);
  require(score.has_value(), "a score is not a number");
  return *score;
}

double read_score_text(Input& in) {
  const uint8_t size = in.byte();
  return size == 254 ? INFINITY : size == 255 ? -INFINITY : score_in(in.bytes(size));
}

UnixMs field_deadline(__int128_t deadline) {
  constexpr int64_t kLatest = (int64_t{1} << 48) - 1;
  require(deadline >= 0 && deadline <= kLatest, "a field's deadline is out of range");
  return static_cast<UnixMs>(deadline);
}

}  // namespace

std::string module_name(uint64_t id) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string name;
  for (int shift = 58; shift >= 10; shift -= 6) name += kLetters[id >> shift & 63];
  return name;
}

template <class T, class Fill>
Entry* ValueReader::build(Fill fill) {
  Owned<T> value(key_);
  fill(*value);
  if (value->exists() && deadline_ != kNever) value->set_deadline(deadline_);
  return value.release();
}

template <class T, class Next>
Entry* ValueReader::read_members(size_t count, Next next) {
  return build<T>([&](T& members) {
    const auto read_batch = [&](size_t size) {
      batch_.clear();
      while (batch_.size() < size) batch_.push_back(next());
    };
    read_batch(std::min(count, kMostInOneBatch));
    require(names_differ(batch_), kRepeated);
    members.load(batch_, count);

    std::array<std::string_view, 32> names;
    for (size_t left = count - batch_.size(); left > 0; left -= batch_.size()) {
      read_batch(std::min(left, names.size()));
      std::ranges::transform(batch_, names.begin(), &Element::name);
      members.prefetch({names.data(), batch_.size()});
      for (const Element& element : batch_) require(add_new(members, element), kRepeated);
    }
  });
}

template <class Next>
Entry* ValueReader::read_sorted_set(size_t count, Next next) {
  if (count == 0) return nullptr;
  return build<SortedSet>([&](SortedSet& set) {
    SortedSet::Loader loader(count);
    for (size_t left = count; left > 0; --left) {
      const Scored element = next();
      loader.add(element.name, element.score);
    }
    require(loader.finish(set), "a member comes twice, or its score is not a number");
  });
}

Entry* ValueReader::read_list(Input& in, uint8_t code) {
  constexpr uint64_t kBareNode = 1;
  constexpr uint64_t kPackedNode = 2;
  return build<List>([&](List& list) {
    for (size_t left = code == kListZiplist ? 1 : in.count(); left > 0; --left) {
      const uint64_t node = code == kListOfListpacks ? in.length() : code == kList ? kBareNode : kPackedNode;
      if (node == kBareNode) {
        list.push_back(in.string());
        continue;
      }
      require(node == kPackedNode, "a list's node is of an unknown kind");
      texts_.clear();
      (code == kListOfListpacks ? unpack_listpack : unpack_ziplist)(in.string(), in.scratch(), texts_);
      for (const std::string_view element : texts_) list.push_back(element);
    }
  });
}

Entry* ValueReader::read_packed(Input& in, uint8_t code) {
  const bool is_ziplist = code == kSortedSetZiplist || code == kHashZiplist;
  const auto unpack = code == kIntset ? unpack_intset : is_ziplist ? unpack_ziplist : unpack_listpack;
  texts_.clear();
  unpack(in.string(), in.scratch(), texts_);
  const auto count_in = [this](size_t width) {
    require(texts_.size() % width == 0, "a packed container ends inside an element");
    return texts_.size() / width;
  };
  auto text = texts_.begin();
  switch (code) {
    case kIntset:
    case kSetListpack:
      return read_members<Set>(count_in(1), [&] { return Element{*text++}; });
    case kSortedSetZiplist:
    case kSortedSetListpack:
      return read_sorted_set(count_in(2), [&] { return Scored{*text++, score_in(*text++)}; });
    case kTimedHashListpack:
      return read_members<Hash>(count_in(3), [&] {
        Element field{*text++, *text++};
        if (const int64_t deadline = to_integer(*text++).value_or(-1); deadline != 0) {
          field.deadline = field_deadline(deadline);
        }
        return field;
      });
    default:
      return read_members<Hash>(count_in(2), [&] { return Element{*text++, *text++}; });
  }
}

Entry* ValueReader::read_timed_hash(Input& in) {
  if (family_ == Family::kValkey) {
    return read_members<Hash>(in.count(), [&] {
      Element field{in.string(), in.string()};
      // Valkey allows deadlines millions of years beyond Redis's last.
      if (const auto deadline = in.fixed<int64_t>(); deadline != -1) {
        field.deadline = field_deadline(std::min(deadline, (int64_t{1} << 46) - 1));
      }
      return field;
    });
  }
  const __int128_t base = in.fixed<int64_t>();
  return read_members<Hash>(in.count(), [&] {
    const uint64_t after_base = in.length();
    return Element{in.string(), in.string(),
                   after_base == 0 ? kNever : field_deadline(base + after_base - 1)};
  });
}

Entry* ValueReader::read(Input& in, uint8_t code, std::string_view key, UnixMs deadline) {
  if (code == kString) [[likely]] {
    const std::string_view text = in.string();
    if (text.size() >= SharedBytes::kFewestBytes) {
      Owned<String> string(key);
      string->assign(text, deadline);
      return string.release();
    }
    Entry* entry = Entry::make(key, text.size(), deadline);
    copy_bytes(entry->value_data(), text);
    return entry;
  }
  key_ = key;
  deadline_ = deadline;
  const bool is_foreign = family_ == Family::kValkey ? code > kTimedHashOfValkey : code == kTimedHashOfValkey;
  switch (is_foreign ? uint8_t{kEnd} : code) {
    case kList:
    case kListZiplist:
    case kListOfZiplists:
    case kListOfListpacks:
      return read_list(in, code);
    case kSet:
      return read_members<Set>(in.count(), [&] { return Element{in.string()}; });
    case kHash:
      return read_members<Hash>(in.count(), [&] { return Element{in.string(), in.string()}; });
    case kSortedSet:
      return read_sorted_set(in.count(), [&] { return Scored{in.string(), in.fixed<double>()}; });
    case kSortedSetOfTexts:
      return read_sorted_set(in.count(), [&] { return Scored{in.string(), read_score_text(in)}; });
    case kTimedHashListpack:
      in.fixed<int64_t>();  // A hint of the earliest deadline.
      [[fallthrough]];
    case kIntset:
    case kSetListpack:
    case kSortedSetZiplist:
    case kSortedSetListpack:
    case kHashZiplist:
    case kHashListpack:
      return read_packed(in, code);
    case kTimedHash:
    case kTimedHashOfValkey:
      return read_timed_hash(in);
    case kStream:
    case kStreamWithCounters:
    case kStreamWithActiveTimes:
    case kStreamWithIdempotency:
    case kStreamWithReleases:
      return build<Stream>([&](Stream& stream) { read_stream(in, code, stream.create(defaults_)); });
    case kModuleValue:
      throw FormatError(
          fmt::format("redkite cannot hold its type, the module type {}", module_name(in.length())));
    case kArray:
      throw FormatError("redkite cannot hold its type, array");
    default:
      throw FormatError(fmt::format("its type, number {}, is unknown", code));
  }
}

}  // namespace rk::rdb
