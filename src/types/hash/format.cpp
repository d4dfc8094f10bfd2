#include "types/hash/format.hpp"

#include "redkite/base/numbers.hpp"
#include "types/hash/hash.hpp"
#include "types/members/loading.hpp"

namespace rk::hash_format {
namespace {

using rdb::Input;
using rdb::require;
using rdb::Texts;
using rdb::ValueReader;

Entry* load_fields(ValueReader& reader, size_t count, auto next) {
  return load_members<Hash>(reader, count, next,
                            [](Hash& hash, const Element& field) { return hash.set(field); });
}

UnixMs checked_deadline(__int128_t deadline) {
  constexpr int64_t kLatest = (int64_t{1} << 48) - 1;
  require(deadline >= 0 && deadline <= kLatest, "a field's deadline is out of range");
  return static_cast<UnixMs>(deadline);
}

Entry* load_packed(ValueReader& reader, Input& in, rdb::Unpacker& unpacker) {
  const Texts& texts = reader.unpack(in, unpacker);
  auto text = texts.begin();
  return load_fields(reader, rdb::count_of(texts, 2), [&] { return Element{*text++, *text++}; });
}

Entry* load_timed_listpack(ValueReader& reader, Input& in) {
  const Texts& texts = reader.unpack(in, rdb::unpack_listpack);
  auto text = texts.begin();
  return load_fields(reader, rdb::count_of(texts, 3), [&] {
    Element field{*text++, *text++};
    const int64_t deadline = to_integer(*text++).value_or(-1);
    if (deadline != 0) field.deadline = checked_deadline(deadline);
    return field;
  });
}

// Each field starts with 0 for no deadline, or else with its deadline less `origin`.
Entry* load_timed(ValueReader& reader, Input& in, __int128_t origin) {
  return load_fields(reader, in.count(), [&] {
    const uint64_t distance = in.length();
    return Element{in.string(), in.string(), distance == 0 ? kNever : checked_deadline(origin + distance)};
  });
}

Entry* load_timed_of_valkey(ValueReader& reader, Input& in) {
  // Valkey allows deadlines millions of years beyond Redis's last.
  constexpr int64_t kLastOfRedis = (int64_t{1} << 46) - 1;
  return load_fields(reader, in.count(), [&] {
    Element field{in.string(), in.string()};
    const auto deadline = in.fixed<int64_t>();
    if (deadline != -1) field.deadline = checked_deadline(std::min(deadline, kLastOfRedis));
    return field;
  });
}

Texts read_own_template(ValueReader& reader, Input& in) {
  constexpr uint64_t kNamesInListpack = 0;
  constexpr uint64_t kNamesOneByOne = 1;
  const uint64_t form = in.length();
  if (form == kNamesInListpack) return reader.unpack(in, rdb::unpack_listpack);
  require(form == kNamesOneByOne, "a hash template is of an unknown kind");
  Texts names;
  for (size_t left = in.count(); left > 0; --left) names.push_back(in.string());
  return names;
}

Entry* load_values(ValueReader& reader, const auto& names, Input& in) {
  auto name = names.begin();
  return load_fields(reader, names.size(), [&] { return Element{*name++, in.string()}; });
}

// The listpack holds the template's number and then the values.
Entry* load_packed_values(ValueReader& reader, const auto& names, const Texts& listpack) {
  require(listpack.size() == 1 + names.size(), "a hash does not match its template");
  auto name = names.begin();
  auto value = listpack.begin() + 1;
  return load_fields(reader, names.size(), [&] { return Element{*name++, *value++}; });
}

Entry* load_listpack_by_template(ValueReader& reader, Input& in) {
  const Texts& listpack = reader.unpack(in, rdb::unpack_listpack);
  const std::optional<int64_t> id = listpack.empty() ? std::nullopt : to_integer(listpack.front());
  require(id.has_value(), "a hash does not name its template");
  return load_packed_values(reader, reader.template_names(*id), listpack);
}

}  // namespace

Entry* load_hash(ValueReader& reader, Input& in, rdb::Code code) {
  if (code == kHash)
    return load_fields(reader, in.count(), [&] { return Element{in.string(), in.string()}; });
  if (code == kListpack) return load_packed(reader, in, rdb::unpack_listpack);
  if (code == kZiplist) return load_packed(reader, in, rdb::unpack_ziplist);
  if (code == kZipmap) return load_packed(reader, in, rdb::unpack_zipmap);

  if (reader.family() == rdb::Family::kValkey) return load_timed_of_valkey(reader, in);
  if (code == kEarlyTimedHash) return load_timed(reader, in, 0);
  if (code == kTimedHash) return load_timed(reader, in, __int128_t{in.fixed<int64_t>()} - 1);
  if (code == kTimedListpack) in.fixed<int64_t>();  // A hint of the earliest deadline.
  if (code == kTimedListpack || code == kEarlyTimedListpack) return load_timed_listpack(reader, in);

  if (code == kListpackByTemplate) return load_listpack_by_template(reader, in);
  if (code == kValuesByTemplate) return load_values(reader, reader.template_names(in.length()), in);
  const Texts names = read_own_template(reader, in);
  if (code == kTemplateAndValues) return load_values(reader, names, in);
  return load_packed_values(reader, names, reader.unpack(in, rdb::unpack_listpack));
}

}  // namespace rk::hash_format
