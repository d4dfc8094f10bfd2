// Prometheus's text format, version 0.0.4. Samples may come in any order, and are grouped by their metric.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace rk::console {

struct Label {
  std::string_view name;
  std::string_view value;  // Any bytes.
};

// Labels as they are written: `a="1",b="2"`. A value that is not printable UTF-8 is first put in quotes with
// escapes, as redis-cli shows it. Different values stay different.
std::string labels(std::initializer_list<Label> all);

class Exposition {
 public:
  static constexpr std::string_view kMediaType = "text/plain; version=0.0.4; charset=utf-8";

  class Metric {
   public:
    // The suffix is for a summary's "_sum" and "_count".
    void add(double value, std::string_view labels = {}, std::string_view suffix = {});

   private:
    friend Exposition;
    std::string_view name_;
    std::string lines_;
  };

  // Each finds the metric of that name, or else starts it.
  Metric& gauge(std::string_view name, std::string_view help) { return metric(name, "gauge", help); }
  Metric& counter(std::string_view name, std::string_view help) { return metric(name, "counter", help); }
  Metric& summary(std::string_view name, std::string_view help) { return metric(name, "summary", help); }

  std::string text() const;

 private:
  Metric& metric(std::string_view name, std::string_view type, std::string_view help);

  std::map<std::string, Metric, std::less<>> by_name_;
};

}  // namespace rk::console
