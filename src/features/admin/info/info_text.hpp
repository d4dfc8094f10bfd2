// Renders figures as the reply of INFO: "name:value" lines, under a heading for each section.
#pragma once

#include <string>
#include <vector>

#include "redkite/engine/info.hpp"

namespace rk {

class InfoText final : public Info {
 public:
  explicit InfoText(Argv section_names);

  std::string text() const;

 private:
  struct Part {
    std::string_view title;
    std::string lines;
  };

  void render(const Section& section, const Figure& figure) override;
  void render_row(const Section& section, const Subject& subject, std::span<const Figure> figures) override;
  std::string& lines_of(const Section& section);

  std::vector<Part>
      parts_;  // Redis's sections by index, then the others in the order of their first figures.
};

}  // namespace rk
