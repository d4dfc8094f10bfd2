#include "redkite/rdb/value_format.hpp"

#include "redkite/base/check.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/rdb/module.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk::rdb {
namespace {

class ClonedValue final : public SlicedValue {
 public:
  ClonedValue(const ValueFormat& format, Code code, const Entry& entry)
      : format_(format), code_(code), key_(entry.key()) {
    // A clone may share most of its memory with the original.
    const size_t used_before = memory::used_bytes();
    clone_->copy_from(entry);
    old_bytes_.set(std::max(memory::used_bytes(), used_before) - used_before);
  }

  bool write_some(Output& out) override {
    format_.save(out, code_, *clone_->entry());
    return false;
  }

 private:
  const ValueFormat& format_;
  Code code_;
  std::string key_;
  Owned<AnyValue> clone_{key_};
  memory::TransientBytes old_bytes_{memory::Transient::kOldValues};
};

}  // namespace

std::unique_ptr<SlicedValue> ValueFormat::slice(Code code, const Entry& entry) const {
  return std::make_unique<ClonedValue>(*this, code, entry);
}

void ValueFormats::add(Type type, const ValueFormat& format) {
  const ValueFormat*& slot = by_type_.at(static_cast<size_t>(type));
  RK_CHECK(slot == nullptr);
  slot = &format;
  for (const Code code : format.claims.codes) {
    claim(Family::kRedis, code, format);
    if (code < kFirstFamilyCode) claim(Family::kValkey, code, format);
  }
  for (const Code code : format.claims.valkey_codes) claim(Family::kValkey, code, format);
  if (!format.claims.module) return;
  RK_CHECK(for_module(module_number(*format.claims.module)) == nullptr);
  modules_.push_back(&format);
}

void ValueFormats::claim(Family family, Code code, const ValueFormat& format) {
  RK_CHECK(code != kModuleValue && code < kHashTemplate && for_code(family, code) == nullptr);
  by_code_[static_cast<size_t>(family)][code] = &format;
}

const ValueFormat* ValueFormats::for_module(uint64_t id) const {
  const std::string name = module_name(id);
  for (const ValueFormat* format : modules_) {
    if (format->claims.module->name == name) return format;
  }
  return nullptr;
}

}  // namespace rk::rdb
