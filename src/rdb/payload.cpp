#include "redkite/rdb/payload.hpp"

#include "rdb/checksum.hpp"
#include "redkite/rdb/output.hpp"
#include "redkite/rdb/value_reader.hpp"

namespace rk::rdb {
namespace {

constexpr size_t kSealBytes = sizeof(uint16_t) + sizeof(uint64_t);
// A payload is judged by its type, whatever its version, unless not even Valkey's header has room for that.
constexpr int kVersionLimit = 1000;

struct Unsealed {
  std::string_view records;
  Family family;
};

std::string seal(Output& out, int version) {
  out.fixed<uint16_t>(version);
  out.fixed(checksum(out.buffer.view()));
  return std::string(out.buffer.view());
}

Result<Unsealed> unseal(std::string_view payload) {
  if (payload.size() < kSealBytes) return kBadSeal;
  const std::string_view records = payload.substr(0, payload.size() - kSealBytes);
  const auto version = load<uint16_t>(records.end());
  const auto crc = load<uint64_t>(records.end() + sizeof version);
  if (version >= kVersionLimit) return kBadSeal;
  if (crc != 0 && crc != checksum(payload.substr(0, payload.size() - sizeof crc))) return kBadSeal;
  return Unsealed{records, version >= kFirstValkeyVersion ? Family::kValkey : Family::kRedis};
}

}  // namespace

std::string dump_value(const ValueFormats& formats, const Entry& entry, bool compress) {
  Output out(compress ? SIZE_MAX : 0);
  const ValueFormat& format = formats.of(entry);
  const Layout layout = format.layout_for(entry);
  out.byte(layout.code);
  format.save(out, layout.code, entry);
  return seal(out, layout.version);
}

Result<Entry*> restore_value(const ValueFormats& formats, std::string_view payload) {
  const Unsealed unsealed = RK_TRY(unseal(payload));
  Scratch scratch;
  Input in(unsealed.records, scratch);
  try {
    const Code code{in.byte()};
    if (Entry* entry = ValueReader(formats, unsealed.family).read(in, code, "", kNever)) return entry;
    return kBadData;
  } catch (const FormatError&) {
    return kBadData;
  }
}

std::string dump_functions(std::span<const std::string> sources) {
  Output out(0);
  for (const std::string& source : sources) {
    out.byte(kFunction);
    out.string(source);
  }
  return seal(out, kFunctionsVersion);
}

Result<std::vector<std::string>> restore_functions(std::string_view payload) {
  static constexpr Error kNotFunction{"ERR given type is not a function"};
  static constexpr Error kUnreadable{"ERR can not read data"};
  Scratch scratch;
  Input in(RK_TRY(unseal(payload)).records, scratch);
  std::vector<std::string> sources;
  try {
    while (in.remaining() > 0) {
      if (in.byte() != kFunction) return kNotFunction;
      sources.emplace_back(in.string());
    }
  } catch (const FormatError&) {
    return kUnreadable;
  }
  return sources;
}

}  // namespace rk::rdb
