// Reads an RDB file of Redis or Valkey, a few records at a time. Any version will do, so long as every record
// in the file is of a known kind.
#pragma once

#include <memory>
#include <string_view>

#include "redkite/rdb/value_format.hpp"
#include "redkite/storage/record.hpp"

namespace rk::rdb {

bool starts_like_rdb(std::string_view bytes);

class FileReader {
 public:
  // These may throw FormatError.
  class Receiver {
   public:
    virtual void take_aux(std::string_view name, std::string_view value) = 0;
    // To be called after the keys are installed, if the file is put to use.
    virtual void take_module_aux(std::function<void()> apply) = 0;
    virtual void take_function(std::string_view source) = 0;
    // Keys are in database 0 until this says otherwise.
    virtual void select(uint64_t db) = 0;
    // The file's word for it, which may be anything.
    virtual void expect_keys(uint64_t count) = 0;
    // Owns the entry from now on.
    virtual void take_key(Entry* entry, KeyUse use) = 0;

   protected:
    ~Receiver() = default;
  };

  FileReader(Receiver& receiver, bool verify_checksum, const ValueFormats& formats);
  ~FileReader();

  enum class More { kNone, kMayCome };

  // Reads whole records from the start of `rest`, stops once past `budget_bytes`, and gives their length. If
  // more may come, an unfinished record is left for the next call. Throws FormatError, naming the offset.
  size_t read_some(std::string_view rest, size_t budget_bytes, More more);
  bool done() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rk::rdb
