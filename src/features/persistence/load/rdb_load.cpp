#include "features/persistence/load/rdb_load.hpp"

#include "features/persistence/aof/aof.hpp"
#include "features/persistence/function_sources.hpp"
#include "features/persistence/key_use.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/rdb/file_reader.hpp"
#include "redkite/rdb/module.hpp"

namespace rk {
namespace {

constexpr uint64_t kSmallestKeyRecordBytes = 4;
constexpr uint64_t kMostKeysReservedOnTrust = uint64_t{1} << 22;

}  // namespace

class RdbLoad::State final : private rdb::FileReader::Receiver {
 public:
  State(Engine& engine, RdbUse use, uint64_t size_bytes)
      : reader(*this, *engine.config.rdbchecksum, engine.keyspace.types.formats()),
        engine_(engine),
        use_(use),
        keyspace_(engine.keyspace.database_count()),
        reservable_keys_(size_bytes == 0 ? kMostKeysReservedOnTrust : size_bytes / kSmallestKeyRecordBytes),
        // Elsewhere a later command may renew a key, or a primary will delete it.
        drops_expired_(use == RdbUse::kDumpFile && !*engine.config.replicaof) {
    if (engine.keyspace.has_slots()) keyspace_.divide_into_slots();
  }

  ~State() { discard_keys(); }

  void discard_keys() {
    discards_keys = true;
    for (const Arrival& arrival : arrivals_) Entry::destroy(arrival.entry);
    arrivals_.clear();
    keyspace_.flush(kAllDatabases);  // So that an abandoned load is freed in slices.
  }

  void insert_arrivals() {
    for (; !arrivals_.empty(); arrivals_.pop_back()) {
      const auto [entry, hash] = arrivals_.back();
      if (!keyspace_.load(db_, entry, hash)) {
        throw rdb::FormatError(fmt::format("the key {} comes twice", quote(entry->key())));
      }
      engine_.keyspace.signals.loading(keyspace_, db_, hash);
    }
  }

  void install() {
    Durability& durability = engine_.feature<Durability>();
    engine_.keyspace.replace_with(keyspace_);
    for (const auto& apply : module_aux_) apply();
    engine_.keyspace.count_changes(loaded_keys);
    engine_.feature<FunctionSources>().replace_all(std::move(libraries_));
    for (const auto& [name, value] : aux_) durability.aux_loaded(use_, name, value);
    if (use_ == RdbUse::kReplica) engine_.feature<Aof>().start_afresh();
    if (use_ != RdbUse::kAofBase) durability.data_loaded();
  }

  rdb::FileReader reader;
  Buffer unread;
  size_t next_attempt_bytes = 0;
  bool discards_keys = false;
  uint64_t loaded_keys = 0;
  uint64_t expired_keys = 0;

 private:
  struct Arrival {
    Entry* entry;
    uint64_t hash;
  };

  void take_aux(std::string_view name, std::string_view value) override {
    // Replicas may resume from this file's offset, and must then hear of each expiry.
    if (name == "repl-id") drops_expired_ = false;
    aux_.emplace_back(name, value);
  }

  void take_module_aux(std::function<void()> apply) override { module_aux_.push_back(std::move(apply)); }

  void take_function(std::string_view source) override {
    const auto name = FunctionSources::name_in(source);
    if (!name || !libraries_.emplace(*name, source).second) {
      throw rdb::FormatError("a function library has no name of its own");
    }
  }

  void select(uint64_t db) override {
    insert_arrivals();
    if (db != 0 && keyspace_.has_slots())
      throw rdb::FormatError(fmt::format("it uses database {}, but a cluster node has only database 0", db));
    if (db >= static_cast<uint64_t>(keyspace_.database_count())) {
      throw rdb::FormatError(
          fmt::format("it uses database {}, but `databases` is {}", db, keyspace_.database_count()));
    }
    db_ = static_cast<int>(db);
  }

  void expect_keys(uint64_t count) override {
    if (discards_keys) return;
    count = std::min(count, reservable_keys_);
    reservable_keys_ -= count;
    keyspace_.reserve(db_, count);
  }

  // Keys wait in a short queue while their buckets are fetched.
  void take_key(Entry* entry, rdb::KeyUse use) override {
    constexpr size_t kQueueLength = 32;
    if (discards_keys) return Entry::destroy(entry);
    if (drops_expired_ && entry->deadline() < engine_.now()) {
      ++expired_keys;
      return Entry::destroy(entry);
    }
    ++loaded_keys;
    apply_use(engine_.keyspace, *entry, use);
    arrivals_.push_back({entry, hash_of(entry->key())});
    keyspace_.prefetcher(db_).fetch_bucket(arrivals_.back().hash);
    if (arrivals_.size() == kQueueLength) insert_arrivals();
  }

  Engine& engine_;
  RdbUse use_;
  Keyspace keyspace_;
  uint64_t reservable_keys_;
  bool drops_expired_;
  int db_ = 0;
  std::vector<Arrival> arrivals_;
  FunctionSources::Libraries libraries_;
  rdb::AuxFields aux_;
  std::vector<std::function<void()>> module_aux_;
};

RdbLoad::RdbLoad(Engine& engine, RdbUse use, uint64_t size_bytes)
    : state_(std::make_unique<State>(engine, use, size_bytes)) {}

RdbLoad::~RdbLoad() = default;

void RdbLoad::feed(std::string_view bytes) {
  Buffer& unread = state_->unread;
  unread.append(bytes);
  if (unread.size() < state_->next_attempt_bytes) return;
  unread.consume(state_->reader.read_some(unread.view(), SIZE_MAX, rdb::FileReader::More::kMayCome));
  // An unfinished value is read again from its start, so the attempts must grow apart.
  state_->next_attempt_bytes = 4 * unread.size();
}

void RdbLoad::end_input() {
  read_some(state_->unread.view(), SIZE_MAX);
  state_->unread.release();
}

size_t RdbLoad::unread_bytes() const { return state_->unread.size(); }

void RdbLoad::drop_unread() { state_->unread.release(); }

void RdbLoad::discard_keys() { state_->discard_keys(); }

bool RdbLoad::discards_keys() const { return state_->discards_keys; }

size_t RdbLoad::read_some(std::string_view rest, size_t budget_bytes) {
  const size_t size = state_->reader.read_some(rest, budget_bytes, rdb::FileReader::More::kNone);
  state_->insert_arrivals();
  return size;
}

bool RdbLoad::done() const { return state_->reader.done(); }

void RdbLoad::install() {
  RK_CHECK(done() && !discards_keys());
  state_->insert_arrivals();
  state_->install();
}

uint64_t RdbLoad::loaded_keys() const { return state_->loaded_keys; }

uint64_t RdbLoad::expired_keys() const { return state_->expired_keys; }

}  // namespace rk
