// The names that redis_exporter gives to INFO's numbers. Dashboards and alerts depend on them.
#pragma once

#include <optional>
#include <string_view>

namespace rk::console {

// Nothing if redis_exporter leaves that figure out, or gives it labels.
std::optional<std::string_view> exporter_name_of(std::string_view figure);

}  // namespace rk::console
