# Usage: cmake -DCHART_JS=FILE -DOUTPUT=FILE -P embed.cmake
# Writes the C++ file that defines assets() of assets.hpp.

function(add_asset path file)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  set(rows "${rows}    {\"/${path}\", \"${escaped}\"sv},\n" PARENT_SCOPE)
endfunction()

set(web ${CMAKE_CURRENT_LIST_DIR}/web)
file(GLOB_RECURSE paths RELATIVE ${web} ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
foreach(path IN LISTS paths)
  add_asset(${path} ${web}/${path})
endforeach()
add_asset(chart.min.js ${CHART_JS})

file(WRITE ${OUTPUT} "#include \"features/console/assets.hpp\"

std::span<const rk::console::Asset> rk::console::assets() {
  using std::operator\"\"sv;
  static constexpr Asset kAssets[] = {
${rows}  };
  return kAssets;
}
")
