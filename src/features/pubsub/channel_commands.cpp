// SUBSCRIBE, PUBLISH and their families.

#include "features/pubsub/broker.hpp"
#include "features/pubsub/parts.hpp"
#include "redkite/base/glob.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

Broker& broker_of(Call& call) { return call.engine().feature<Broker>(); }

// A confirmation is a push, so CLIENT REPLY OFF does not silence it.
Ok confirm(Call& call, Topic topic, std::optional<std::string_view> name) {
  Session& session = call.session();
  const size_t count = topic == Topic::kShardChannel ? Broker::count_of(session, topic)
                                                     : Broker::count_of(session, Topic::kChannel) +
                                                           Broker::count_of(session, Topic::kPattern);
  const auto write = [&](Reply& reply) {
    reply.push(3);
    reply.bulk(call.command().name);
    reply.value(name);
    return reply.value(count);
  };
  if (session.replies == Session::Replies::kOn) return write(call.reply());
  Buffer encoded;
  RespWriter writer(encoded, call.reply().speaks_resp3());
  write(writer);
  session.deliver(encoded.view());
  return kOk;
}

template <Topic kTopic>
Status subscribe(Call& call) {
  static constexpr Error kShardInTransaction{"ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client"};
  if (kTopic == Topic::kShardChannel && !call.may_wait()) return kShardInTransaction;
  if (kTopic == Topic::kPattern) {
    for (const std::string_view pattern : call.args_from(1)) RK_TRY(check_glob(pattern));
  }
  for (const std::string_view name : call.args_from(1)) {
    broker_of(call).subscribe(call.session(), kTopic, name);
    confirm(call, kTopic, name);
  }
  return kOk;
}

template <Topic kTopic>
Status unsubscribe(Call& call) {
  const auto leave = [&call](const auto& names) {
    for (const std::string_view name : names) {
      broker_of(call).unsubscribe(call.session(), kTopic, name);
      confirm(call, kTopic, name);
    }
    return names.empty() ? confirm(call, kTopic, std::nullopt) : kOk;
  };
  return call.arg_count() > 1 ? leave(call.args_from(1)) : leave(Broker::names_of(call.session(), kTopic));
}

void pass_on(Call& call, Topic topic) {
  const Broker& broker = broker_of(call);
  if (broker.published.heard()) {
    if (!call.session().replays) broker.published(topic, call.arg(1), call.arg(2));
  } else if (broker.has_replicas) {
    call.replay_as_typed();
  }
}

Status publish(Call& call) {
  pass_on(call, Topic::kChannel);
  return call.reply().value(broker_of(call).publish(call.arg(1), call.arg(2)));
}

Status spublish(Call& call) {
  pass_on(call, Topic::kShardChannel);
  return call.reply().value(broker_of(call).publish_to_shard(call.arg(1), call.arg(2)));
}

template <Topic kTopic>
Status list_channels(Call& call) {
  if (call.arg_count() > 3) return too_many_arguments(call);
  RK_TRY(check_glob(call.last_arg()));
  std::vector<std::string_view> names;
  for (const auto& [name, sessions] : broker_of(call).subscribers(kTopic)) {
    if (call.arg_count() == 2 || glob_matches(call.arg(2), name)) names.push_back(name);
  }
  return call.reply().values(names);
}

template <Topic kTopic>
Status count_subscribers(Call& call) {
  const Broker::Subscribers& all = broker_of(call).subscribers(kTopic);
  call.reply().array(2 * call.args_from(2).size());
  for (const std::string_view name : call.args_from(2)) {
    const auto named = all.find(name);
    call.reply().field(name, named == all.end() ? 0 : named->second.size());
  }
  return kOk;
}

Status numpat(Call& call) { return call.reply().value(broker_of(call).subscribers(Topic::kPattern).size()); }

constexpr uint32_t kLeaves = kPubsub | kNoScript | kAnyTime | kWhileSubscribed;
constexpr uint32_t kJoins = kLeaves | kGrows;
constexpr uint32_t kPublishes = kPubsub | kAnyTime | kFast | kMayReplicate;
constexpr uint32_t kInspects = kPubsub | kAnyTime;

// clang-format off
constexpr Command kCommands[] = {
    {"subscribe", subscribe<Topic::kChannel>, min_words(2), kJoins, {},
     "channel [channel ...]", "Listens to channels.", {.channels = Channels::kAll}},
    {"psubscribe", subscribe<Topic::kPattern>, min_words(2), kJoins, {},
     "pattern [pattern ...]", "Listens to every channel that matches a pattern.", {.channels = Channels::kAllPatterns}},
    {"ssubscribe", subscribe<Topic::kShardChannel>, min_words(2), kJoins, {keys(use::kNotKey)},
     "shardchannel [shardchannel ...]", "Listens to shard channels.", {.channels = Channels::kAll}},
    {"unsubscribe", unsubscribe<Topic::kChannel>, min_words(1), kLeaves, {},
     "[channel [channel ...]]", "Stops listening to these channels, or to all."},
    {"punsubscribe", unsubscribe<Topic::kPattern>, min_words(1), kLeaves, {},
     "[pattern [pattern ...]]", "Stops listening to these patterns, or to all."},
    {"sunsubscribe", unsubscribe<Topic::kShardChannel>, min_words(1), kLeaves, {keys(use::kNotKey)},
     "[shardchannel [shardchannel ...]]", "Stops listening to these shard channels, or to all.",
     {.routing = Routing::kAnyNode}},
    {"publish", publish, exactly(3), kPublishes, {},
     "channel message", "Sends a message to a channel's subscribers.", {.channels = Channels::kFirst}},
    {"spublish", spublish, exactly(3), kPublishes, {key(use::kNotKey)},
     "shardchannel message", "Sends a message to a shard channel's subscribers.", {.channels = Channels::kFirst}},
    {"pubsub", nullptr, min_words(2), 0, {},
     "", "Describes the subscriptions."},
    {"pubsub|channels", list_channels<Topic::kChannel>, min_words(2), kInspects, {},
     "[pattern]", "Lists the channels that have subscribers."},
    {"pubsub|shardchannels", list_channels<Topic::kShardChannel>, min_words(2), kInspects, {},
     "[pattern]", "Lists the shard channels that have subscribers."},
    {"pubsub|numsub", count_subscribers<Topic::kChannel>, min_words(2), kInspects, {},
     "[channel [channel ...]]", "Counts the subscribers of each channel."},
    {"pubsub|shardnumsub", count_subscribers<Topic::kShardChannel>, min_words(2), kInspects, {},
     "[shardchannel [shardchannel ...]]", "Counts the subscribers of each shard channel."},
    {"pubsub|numpat", numpat, exactly(2), kInspects, {},
     "", "Counts the patterns that have subscribers."},
    {"pubsub|help", help, exactly(2), kAnyTime, {},
     "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_channel_commands(Engine& engine) {
  engine.feature<Broker>();
  engine.commands.add(Group::kPubsub, kCommands);
}

}  // namespace rk
