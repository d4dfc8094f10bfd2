// A fresh Config in an empty working directory of its own.
#pragma once

#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "redkite/config/access.hpp"
#include "redkite/config/startup.hpp"

namespace rk {

class ConfigTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* variable : {"REDKITE_MAXMEMORY", "REDKITE_TRUSTED_NETWORKS"}) unsetenv(variable);
    std::string path = testing::TempDir() + "redkite-config-XXXXXX";
    ASSERT_NE(mkdtemp(path.data()), nullptr);
    folder = std::filesystem::canonical(path);
    std::filesystem::current_path(folder);
    config = std::make_unique<Config>();
  }

  void TearDown() override {
    std::filesystem::current_path(folder.parent_path());
    std::filesystem::remove_all(folder);
  }

  void write(const std::string& name, std::string_view text) { std::ofstream(folder / name) << text; }

  Startup start(std::vector<const char*> arguments) {
    std::filesystem::current_path(folder);
    config = std::make_unique<Config>();
    arguments.insert(arguments.begin(), "redkite-server");
    return read_command_line(static_cast<int>(arguments.size()), arguments.data(), *config);
  }

  Startup start_with(std::string_view text) {
    write("redis.conf", text);
    return start({"redis.conf"});
  }

  std::string get(std::string_view name) { return config_get(*config, {&name, 1}).at(0).second; }

  std::string set(const std::vector<std::string_view>& pairs, bool client_is_local = true) {
    return config_set(*config, pairs, client_is_local).value_or("OK");
  }

  std::filesystem::path folder;
  std::unique_ptr<Config> config;
};

}  // namespace rk
