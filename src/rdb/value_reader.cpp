#include "redkite/rdb/value_reader.hpp"

#include <fmt/format.h>

#include "redkite/rdb/module.hpp"

namespace rk::rdb {

Entry* ValueReader::read_unclaimed(Input& in, Code code) {
  if (code == kModuleValue) {
    const ModuleMatch match = match_module(formats_, in.length());
    module_version_ = match.version;
    return match.format.load(*this, in, code);
  }
  throw FormatError(fmt::format("its type, number {}, is unknown", static_cast<int>(code)));
}

void ValueReader::read_template(Input& in) {
  const uint64_t id = in.length();
  std::vector<std::string> names;
  for (size_t left = in.count(); left > 0; --left) names.emplace_back(in.string());
  require(!names.empty(), "a hash template has no fields");
  require(templates_.emplace(id, std::move(names)).second, "a hash template comes twice");
}

const std::vector<std::string>& ValueReader::template_names(uint64_t id) const {
  const auto found = templates_.find(id);
  require(found != templates_.end(), "its hash template is missing");
  return found->second;
}

const Texts& ValueReader::unpack(Input& in, Unpacker& unpacker) {
  texts_.clear();
  unpacker(in.string(), in.scratch(), texts_);
  return texts_;
}

}  // namespace rk::rdb
