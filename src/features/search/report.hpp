// A map in a reply, in the form that Redis's search commands use: its names are simple strings.
#pragma once

#include "redkite/resp/reply.hpp"

namespace rk::search {

// The map ends with the object's life.
class Report {
 public:
  explicit Report(Reply& reply) : reply_(reply), open_(reply.open()) {}
  Report(const Report&) = delete;
  ~Report() { reply_.close(open_, count_, Reply::Shape::kMap); }

  // The caller then writes one value.
  Reply& name(std::string_view text) {
    ++count_;
    reply_.simple(text);
    return reply_;
  }
  void add(std::string_view text, const auto& value) { name(text).value(value); }
  void status(std::string_view text, std::string_view value) { name(text).simple(value); }
  void statuses(std::string_view text, const auto& values) {
    name(text).array(std::size(values));
    for (const std::string_view value : values) reply_.simple(value);
  }

 private:
  Reply& reply_;
  Reply::Open open_;
  size_t count_ = 0;
};

}  // namespace rk::search
