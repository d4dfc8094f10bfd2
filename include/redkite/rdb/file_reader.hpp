// Reads an RDB file of Redis 2.6 to 8.8 or Valkey 9.1, a few records at a time.
#pragma once

#include <memory>
#include <string_view>

#include "redkite/rdb/format.hpp"
#include "redkite/storage/record.hpp"
#include "types/stream/idempotency.hpp"

namespace rk::rdb {

bool starts_like_rdb(std::string_view bytes);

class FileReader {
 public:
  // These may throw FormatError.
  class Receiver {
   public:
    virtual void take_aux(std::string_view name, std::string_view value) = 0;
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

  FileReader(Receiver& receiver, bool verify_checksum, IdempotencyLimits stream_defaults);
  ~FileReader();

  // Reads whole records from the start of `rest`, stops once past `budget_bytes`, and gives their length. If
  // `more_may_come`, an unfinished record is left for the next call. Throws FormatError, naming the offset.
  size_t read_some(std::string_view rest, size_t budget_bytes, bool more_may_come);
  bool done() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rk::rdb
