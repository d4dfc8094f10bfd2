// A series's labels, in the order given. As in Redis, a name may occur twice.
#pragma once

#include <string>
#include <string_view>

#include "redkite/base/bytes.hpp"

namespace rk::series {

struct Label {
  std::string_view name;
  std::string_view value;
};

class Labels {
 public:
  class Iterator {
   public:
    explicit Iterator(const char* at) : at_(at) {}

    Label operator*() const {
      const std::string_view name = text_at(at_);
      return {name, text_at(name.end())};
    }
    void operator++() { at_ = (**this).value.end(); }
    bool operator==(const Iterator&) const = default;

   private:
    static std::string_view text_at(const char* at) { return {at + sizeof(uint32_t), load<uint32_t>(at)}; }

    const char* at_;
  };

  Iterator begin() const { return Iterator(packed_.data()); }
  Iterator end() const { return Iterator(packed_.data() + packed_.size()); }
  bool empty() const { return packed_.empty(); }
  size_t memory_bytes() const { return packed_.size(); }
  size_t size() const {
    size_t count = 0;
    for (Iterator at = begin(); at != end(); ++at) ++count;
    return count;
  }

  void add(std::string_view name, std::string_view value) {
    for (const std::string_view text : {name, value}) {
      char length[sizeof(uint32_t)];
      store(length, static_cast<uint32_t>(text.size()));
      packed_.append(length, sizeof length).append(text);
    }
  }

 private:
  std::string packed_;  // Each text follows its length.
};

}  // namespace rk::series
