#include "features/locks/unprompted_call.hpp"

#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

struct UnpromptedCall::Caller {
  explicit Caller(Engine& engine) : session(engine), command(*engine.commands.find_row("lock.extend")) {}

  Caller& in_database(int db) {
    session.db = db;
    return *this;
  }

  Session session;
  CommandEntry& command;  // Guards judge by a command's flags.
};

UnpromptedCall::UnpromptedCall(Engine& engine, int db, std::string_view key)
    : UnpromptedCall(engine, engine.feature<Caller>().in_database(db), key) {}

UnpromptedCall::UnpromptedCall(Engine& engine, Caller& caller, std::string_view key)
    : words_{caller.command.name, key},
      call_(engine, caller.session, caller.command, words_, caller.session.reply(), Origin::kRetry) {
  engine.journal.begin_unit();
}

UnpromptedCall::~UnpromptedCall() { call_.engine().journal.end_unit(); }

}  // namespace rk
