#include "redkite/rdb/payload.hpp"

#include "rdb/checksum.hpp"
#include "rdb/value_reader.hpp"
#include "rdb/value_writer.hpp"

namespace rk::rdb {
namespace {

constexpr size_t kSealBytes = sizeof(uint16_t) + sizeof(uint64_t);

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
  if (version > kLatestRedisVersion && version != kValkeyVersion) return kBadSeal;
  if (crc != 0 && crc != checksum(payload.substr(0, payload.size() - sizeof crc))) return kBadSeal;
  return Unsealed{records, version == kValkeyVersion ? Family::kValkey : Family::kRedis};
}

}  // namespace

std::string dump_value(const Entry& entry, bool compress, IdempotencyLimits defaults) {
  Output out(compress ? SIZE_MAX : 0);
  const Code code = code_for(entry, defaults);
  out.byte(code);
  write_value(out, code, entry);
  return seal(out, first_version_with(code));
}

Result<Entry*> restore_value(std::string_view payload, IdempotencyLimits defaults) {
  const Unsealed unsealed = RK_TRY(unseal(payload));
  Scratch scratch;
  Input in(unsealed.records, scratch);
  try {
    const uint8_t code = in.byte();
    if (Entry* entry = ValueReader(unsealed.family, defaults).read(in, code, "", kNever)) return entry;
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
