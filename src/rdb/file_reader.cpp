#include "redkite/rdb/file_reader.hpp"

#include <charconv>

#include <fmt/format.h>

#include "rdb/checksum.hpp"
#include "redkite/base/text.hpp"
#include "redkite/rdb/module.hpp"
#include "redkite/rdb/value_reader.hpp"

namespace rk::rdb {
namespace {

constexpr std::string_view kRedisMagic = "REDIS";
constexpr std::string_view kValkeyMagic = "VALKEY";
constexpr size_t kHeaderBytes = 9;
constexpr int kFirstVersionWithChecksum = 5;

}  // namespace

bool starts_like_rdb(std::string_view bytes) {
  return bytes.starts_with(kRedisMagic) || bytes.starts_with(kValkeyMagic);
}

class FileReader::State {
 public:
  State(Receiver& receiver, bool verify_checksum, const ValueFormats& formats)
      : receiver_(receiver), verify_checksum_(verify_checksum), formats_(formats) {}

  size_t read_some(std::string_view rest, size_t budget_bytes, bool more_may_come) {
    Input in(rest, scratch_);
    size_t size = 0;
    try {
      for (; !done && size < budget_bytes; size = rest.size() - in.remaining()) {
        scratch_.clear();
        key_.reset();
        if (values_) {
          read_record(in, rest.substr(0, size));
        } else {
          read_header(in);
        }
      }
    } catch (const Truncated& error) {
      if (!more_may_come) throw located(error, size);
    } catch (const FormatError& error) {
      throw located(error, size);
    }
    if (!done && verify_checksum_) crc_ = checksum(rest.substr(0, size), crc_);
    offset_ += size;
    return size;
  }

  bool done = false;

 private:
  FormatError located(const FormatError& error, size_t record_start) const {
    constexpr size_t kMostShownBytes = 200;
    const std::string key = key_ ? fmt::format(", key {}", quote(key_->substr(0, kMostShownBytes))) : "";
    return FormatError{fmt::format("offset {}{}: {}", offset_ + record_start, key, error.what())};
  }

  void read_header(Input& in) {
    const std::string_view header = in.bytes(kHeaderBytes);
    require(starts_like_rdb(header), "this is not an RDB file");
    const bool valkey = header.starts_with(kValkeyMagic);
    const std::string_view digits = header.substr((valkey ? kValkeyMagic : kRedisMagic).size());
    const bool is_number = std::from_chars(digits.begin(), digits.end(), version_).ptr == digits.end();
    if (!is_number || version_ < (valkey ? kFirstValkeyVersion : 1)) {
      throw FormatError(fmt::format("the format {} is unknown to this redkite", quote(header)));
    }
    values_.emplace(formats_, valkey ? Family::kValkey : Family::kRedis);
  }

  // A record changes nothing until all of it has been read, so that it can be tried again.
  void read_record(Input& in, std::string_view unsummed) {
    const Code code{in.byte()};
    if (code < kHashTemplate) return read_key(in, code);
    switch (code) {
      case kDeadlineMs:
        return set_deadline(in.fixed<int64_t>());
      case kDeadlineSeconds:
        return set_deadline(in.fixed<int32_t>() * int64_t{1000});
      case kIdle:
        use_.idle_seconds = in.length();
        return;
      case kFrequency:
        use_.frequency = in.byte();
        return;
      case kSelect:
        return receiver_.select(in.length());
      case kSizeHint:
        return receiver_.expect_keys(std::pair{in.length(), in.length()}.first);
      case kSlotInfo:
        for (int number = 0; number < 3; ++number) in.length();
        return;
      case kAux: {
        const std::string_view name = in.string();
        return receiver_.take_aux(name, in.string());
      }
      case kFunction:
        return receiver_.take_function(in.string());
      case kEnd:
        return read_end(in, unsummed);
      case kModuleAux:
        if (auto apply = read_module_aux(formats_, in)) receiver_.take_module_aux(std::move(apply));
        return;
      case kHashTemplate:
        require(values_->family() == Family::kRedis, "Valkey's record type 242 is unknown");
        return values_->read_template(in);
      case kKeyMetadata:
        throw FormatError("redkite cannot hold a module's key metadata, or a slot import");
      default:
        throw FormatError(fmt::format("the record type {} is unknown", static_cast<int>(code)));
    }
  }

  void set_deadline(UnixMs deadline) { deadline_ = deadline == -1 ? kNever : std::min(deadline, kNever - 1); }

  void read_key(Input& in, Code code) {
    key_ = in.string();
    Entry* entry = values_->read(in, code, *key_, deadline_);
    key_.reset();
    if (entry != nullptr) receiver_.take_key(entry, use_);
    deadline_ = kNever;
    use_ = {};
  }

  void read_end(Input& in, std::string_view unsummed) {
    const uint64_t stated = version_ >= kFirstVersionWithChecksum ? in.fixed<uint64_t>() : 0;
    require(stated == 0 || !verify_checksum_ || stated == checksum("\xFF", checksum(unsummed, crc_)),
            "the checksum is wrong, so some byte before this has changed");
    done = true;
  }

  Receiver& receiver_;
  bool verify_checksum_;
  const ValueFormats& formats_;
  std::optional<ValueReader> values_;  // From the header on.
  int version_ = 0;
  uint64_t offset_ = 0;
  uint64_t crc_ = 0;
  std::optional<std::string_view> key_;
  UnixMs deadline_ = kNever;
  KeyUse use_;
  Scratch scratch_;
};

FileReader::FileReader(Receiver& receiver, bool verify_checksum, const ValueFormats& formats)
    : state_(std::make_unique<State>(receiver, verify_checksum, formats)) {}

FileReader::~FileReader() = default;

size_t FileReader::read_some(std::string_view rest, size_t budget_bytes, More more) {
  return state_->read_some(rest, budget_bytes, more == More::kMayCome);
}

bool FileReader::done() const { return state_->done; }

}  // namespace rk::rdb
