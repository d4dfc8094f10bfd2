#include "features/admin/clients/client_line.hpp"

#include <algorithm>

#include "features/connection/client_name.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

std::string flag_letters(const Session& session, std::string letters) {
  const std::pair<bool, char> own[] = {
      {session.kind == ClientClass::kPubsub, 'P'},
      {session.transaction.open, 'x'},
      {session.blocked || session.postponed, 'b'},
      {session.peer.is_unix, 'U'},
      {session.no_evict, 'e'},
      {session.no_touch, 'T'},
  };
  for (const auto& [holds, letter] : own) {
    if (holds) letters += letter;
  }
  std::ranges::sort(letters, {}, [](char letter) { return std::string_view("OSMPxbtRBdUreT").find(letter); });
  return letters.empty() ? "N" : letters;
}

size_t waiting_word_bytes(Engine& engine, Session& session) {
  size_t bytes = 0;
  for (const std::string_view word : session.blocked ? engine.waiters().words_of(session) : Argv())
    bytes += word.size();
  return bytes;
}

// "name=value ".
void write_field(Buffer& out, std::string_view name, std::string_view value) {
  char* end = copy_bytes(out.reserve(name.size() + value.size() + 2), name);
  *end++ = '=';
  end = copy_bytes(end, value);
  *end++ = ' ';
  out.commit(end);
}

void write_field(Buffer& out, std::string_view name, std::integral auto value) {
  write_field(out, name, NumberText(value));
}

}  // namespace

ClientType type_of(const Session& session) {
  if (session.replays) return ClientType::kPrimary;
  if (session.kind == ClientClass::kReplica) return ClientType::kReplica;
  return session.kind == ClientClass::kPubsub ? ClientType::kPubsub : ClientType::kNormal;
}

SessionFacts facts_of(Engine& engine, const Session& session) {
  SessionFacts facts;
  engine.hooks.describe_session(session, facts);
  return facts;
}

int64_t age_seconds(const Engine& engine, const Session& session) {
  return (engine.now() - session.connected_at) / 1000;
}

size_t memory_bytes_of(const Session& session) { return sizeof session + session.buffer_bytes(); }

void write_client_line(Buffer& out, Engine& engine, Session& session) {
  const SessionFacts facts = facts_of(engine, session);
  const Transaction& transaction = session.transaction;
  const ClientNames& names = ClientNames::of(session);
  const size_t unsent = session.output.size();
  const size_t copied = unsent - session.output.lent_bytes();
  const auto add = [&out](std::string_view name, const auto& value) { write_field(out, name, value); };
  add("id", session.id);
  add("addr", session.peer.address);
  add("laddr", session.peer.local_address);
  add("fd", session.peer.fd);
  add("name", names.name);
  add("age", age_seconds(engine, session));
  add("idle", (engine.now() - session.last_active_at) / 1000);
  add("flags", flag_letters(session, facts.flags));
  add("db", session.db);
  add("sub", facts.channels);
  add("psub", facts.patterns);
  add("ssub", facts.shard_channels);
  add("multi", transaction.open ? std::ssize(transaction.commands) : -1);
  add("watch", facts.watched_keys);
  add("qbuf", session.input.size());
  add("qbuf-free", session.input.capacity() - session.input.size());
  add("argv-mem", waiting_word_bytes(engine, session));
  add("multi-mem", transaction.bytes.size());
  add("rbs", session.output.capacity());
  add("rbp", copied);
  add("obl", copied);
  add("oll", session.output.loan_count());
  add("omem", unsent + session.output_queued_elsewhere);
  add("tot-mem", memory_bytes_of(session));
  add("events", unsent > 0 && !session.running ? "rw" : "r");
  add("cmd", session.last_command != nullptr ? session.last_command->name : "NULL");
  add("user", facts.user);
  add("redir", facts.redirect);
  add("resp", session.reply().speaks_resp3() ? 3 : 2);
  add("lib-name", names.library_name);
  add("lib-ver", names.library_version);
  add("io-thread", 0);
  add("tot-net-in", session.bytes_in);
  add("tot-net-out", session.bytes_out);
  add("tot-cmds", session.command_count);
  out.truncate(out.size() - 1);
  out.append("\n");
}

std::string client_line(Engine& engine, Session& session) {
  Buffer line;
  write_client_line(line, engine, session);
  return std::string(line.view());
}

}  // namespace rk
