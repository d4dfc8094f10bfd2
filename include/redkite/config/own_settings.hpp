// Settings that a type or feature declares in its own folder:
//
//   struct StreamSettings : OwnSettings {
//     using OwnSettings::OwnSettings;
//     Setting<Bytes> node_max_bytes{owner, "stream-node-max-bytes", "4096", kLive, "Most bytes in a block."};
//   };
//
// and reads as `*config.of<StreamSettings>().node_max_bytes`. There is nothing to register. Code that calls
// `of<T>()` enlists T as the program starts, so every Config has T's settings before a conf file is read.
#pragma once

#include <memory>

#include "redkite/config/setting.hpp"

namespace rk {

struct OwnSettings {
  explicit OwnSettings(Settings* all) : owner(all) {}
  OwnSettings(const OwnSettings&) = delete;
  virtual ~OwnSettings() = default;

  Settings* const owner;
};

// One of each enlisted struct. None may be made before main() begins.
class AllOwnSettings {
 public:
  explicit AllOwnSettings(Settings* owner);

  template <std::derived_from<OwnSettings> T>
  T& get() const {
    return static_cast<T&>(*made_[kIndex<T>]);
  }

 private:
  using Maker = std::unique_ptr<OwnSettings> (*)(Settings*);

  template <class T>
  static std::unique_ptr<OwnSettings> make(Settings* owner) {
    return std::make_unique<T>(owner);
  }
  static std::vector<Maker>& makers();
  static size_t enlist(Maker maker);
  template <class T>
  static inline const size_t kIndex = enlist(&make<T>);

  std::vector<std::unique_ptr<OwnSettings>> made_;
};

}  // namespace rk
