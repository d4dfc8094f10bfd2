// Renders INFO's figures as metrics. Those of Redis's sections get redis_exporter's names and labels. Those
// of our own sections start with "redkite_", so a new one needs no code here.
#pragma once

#include <map>

#include "features/console/metrics/exposition.hpp"
#include "redkite/engine/info.hpp"

namespace rk::console {

class InfoMetrics final : public Info {
 public:
  explicit InfoMetrics(Exposition& out);

  // Adds the metrics that are made of several figures. Call it once, after the last figure.
  void finish(int64_t database_count);

 private:
  void render(const Section& section, const Figure& figure) override;
  void render_row(const Section& section, const Subject& subject, std::span<const Figure> figures) override;

  void add_command(std::string_view name, std::span<const Figure> figures);
  void add_percentiles(std::string_view command, std::span<const Figure> figures);
  void add_database(std::string_view name, double keys, double timed_keys);
  void add_replica(std::span<const Figure> figures);
  void add_link_to_primary();

  std::string_view text(std::string_view figure) const;
  double number(std::string_view figure) const;

  Exposition& out_;
  std::map<std::string, std::string, std::less<>> texts_;  // Of each single figure, and each database in use.
};

}  // namespace rk::console
