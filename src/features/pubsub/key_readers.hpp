// Which tracking clients have read which keys, whatever the database. Clients are kept by ID, so one that
// leaves needs no search: its IDs go when those keys do.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "redkite/base/check.hpp"
#include "redkite/storage/table.hpp"

namespace rk {

class KeyReaders {
 public:
  using Ids = std::vector<uint64_t>;

  void add(std::string_view key, uint64_t id);
  // Forgets the key, and gives those who had read it.
  Ids take(std::string_view key);
  // There must be one.
  std::string random_key() const {
    RK_CHECK(key_count() > 0);
    return std::string(table_->random()->key());
  }
  // Frees the keys a slice at a time.
  void clear();

  size_t key_count() const { return table_->size(); }
  size_t read_count() const { return read_count_; }

 private:
  static std::unique_ptr<Table<Member>> new_table();

  // A member's value is its readers' IDs, in ascending order.
  std::unique_ptr<Table<Member>> table_ = new_table();
  size_t read_count_ = 0;
};

}  // namespace rk
