#include "features/console/key_listing.hpp"

#include <algorithm>

#include "features/acl/login.hpp"
#include "features/acl/users.hpp"
#include "features/console/reply_value.hpp"
#include "features/keys/onlooker.hpp"
#include "features/locks/lock_value.hpp"
#include "redkite/engine/session.hpp"

namespace rk::console {
namespace {

void describe_key(const Visit& visit, const Entry& entry, Reply& reply) {
  const auto may_ask = [&](std::string_view command) {
    const std::string_view words[] = {command, entry.key()};
    return user_may_run(visit.engine, visit.client, *visit.engine.commands.find_row(command), words);
  };
  const Keyspace& keyspace = visit.engine.keyspace;
  std::optional<std::string_view> type;
  if (may_ask("type")) type = keyspace.types.of(entry).name;
  if (Lock::in(entry)) type = "lock";
  std::optional<int64_t> ttl_ms;
  if (entry.has_deadline() && may_ask("pttl")) ttl_ms = entry.deadline() - keyspace.now();
  reply.array_of(entry.key(), type, ttl_ms);
}

http::Response describe_page(const Visit& visit, std::string_view bytes) {
  const std::vector<ReplyValue> replies = parse_replies(bytes);
  if (const auto failed = std::ranges::find_if(replies, &ReplyValue::is_error); failed != replies.end())
    return resp_response(fmt::format("-{}\r\n", failed->text));
  if (replies.empty() || replies.back().items.size() != 2)
    return http::say(http::Code::kBadRequest, "The last command must give a cursor and keys, as SCAN does.");

  const Keyspace& keyspace = visit.engine.keyspace;
  const User& user = visit.engine.feature<Users>().of(visit.client);
  std::vector<const Entry*> entries;
  for (const ReplyValue& key : replies.back().items[1].items) {
    const Entry* entry = keyspace.find_stored(visit.client.db, key.text);
    if (entry != nullptr && !keyspace.has_expired(*entry) && user.may_read_key(visit.client.db, key.text))
      entries.push_back(entry);
  }
  Buffer out;
  RespWriter reply(out);
  reply.speak_resp(3);
  reply.array(2);
  reply.bulk(replies.back().items[0].text);
  reply.array(entries.size());
  for (const Entry* entry : entries) describe_key(visit, *entry, reply);
  return resp_response(out.view());
}

}  // namespace

Job list_keys(const Visit& visit) {
  visit.client.state.get<Onlooker>();
  Job job{.respond = std::bind_front(describe_page, visit)};
  job.commands.append(visit.request.body);
  return job;
}

}  // namespace rk::console
