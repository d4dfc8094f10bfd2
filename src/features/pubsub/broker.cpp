#include "features/pubsub/broker.hpp"

#include "redkite/base/glob.hpp"
#include "redkite/base/prefixes.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

// Encodes the message once for each protocol in use, however many sessions get it.
size_t send_to_all(const std::vector<Session*>& sessions, std::initializer_list<std::string_view> words) {
  std::array<Buffer, 2> by_protocol;
  for (Session* session : sessions) {
    const bool resp3 = session->reply().speaks_resp3();
    Buffer& encoded = by_protocol[resp3 ? 1 : 0];
    if (encoded.empty()) RespWriter(encoded, resp3).values(words, Reply::Shape::kPush);
    session->deliver(encoded.view());
  }
  return sessions.size();
}

std::string plain_start_of(std::string_view pattern) {
  return std::string(pattern.substr(0, pattern.find_first_of("*?[\\")));
}

void describe(const Session& session, SessionFacts& facts) {
  facts.channels = Broker::count_of(session, Topic::kChannel);
  facts.patterns = Broker::count_of(session, Topic::kPattern);
  facts.shard_channels = Broker::count_of(session, Topic::kShardChannel);
}

}  // namespace

Broker::Broker(Engine& engine)
    : on_close_(engine.hooks.session_closed, std::bind_front(&Broker::unsubscribe_from_everything, this)),
      on_reset_(engine.hooks.session_reset, std::bind_front(&Broker::unsubscribe_from_everything, this)),
      on_describe_(engine.hooks.describe_session, describe),
      on_info_(engine.hooks.info, std::bind_front(&Broker::add_info, this)) {}

Broker::Places& Broker::places_of(Session& session, Topic topic) {
  return session.state.get<Subscriptions>().by_topic[static_cast<size_t>(topic)];
}

void Broker::subscribe(Session& session, Topic topic, std::string_view name) {
  if (session.closing != Session::Closing::kNo) return;
  auto& named = *subscribers_[static_cast<size_t>(topic)].try_emplace(std::string(name)).first;
  if (!places_of(session, topic).try_emplace(&named, named.second.size()).second) return;
  map_bytes_.add(kPlaceBytes + (named.second.empty() ? kNameBytes + memory::heap_bytes_of(named.first) : 0));
  named.second.push_back(&session);
  if (topic == Topic::kPattern) patterns_[plain_start_of(name)].insert(&named);
  if (session.state.get<Subscriptions>().total++ > 0) return;
  if (session.kind == ClientClass::kNormal) session.kind = ClientClass::kPubsub;
  if (client_count_++ == 0) audience_changed();
}

void Broker::unsubscribe(Session& session, Topic topic, std::string_view name) {
  Subscribers& all = subscribers_[static_cast<size_t>(topic)];
  const auto named = all.find(name);
  if (named == all.end()) return;
  const auto place = places_of(session, topic).extract(&*named);
  if (place.empty()) return;

  std::vector<Session*>& sessions = named->second;
  RK_CHECK(place.mapped() < sessions.size() && sessions[place.mapped()] == &session);
  Session* last = sessions.back();
  sessions[place.mapped()] = last;
  sessions.pop_back();
  if (last != &session) places_of(*last, topic)[&*named] = place.mapped();
  map_bytes_.subtract(kPlaceBytes +
                      (sessions.empty() ? kNameBytes + memory::heap_bytes_of(named->first) : 0));
  memory::shrink_if_sparse(places_of(session, topic));
  if (sessions.empty()) {
    if (topic == Topic::kPattern) forget_pattern(*named);
    all.erase(named);
    memory::shrink_if_sparse(all);
  }

  if (--session.state.get<Subscriptions>().total > 0) return;
  if (session.kind == ClientClass::kPubsub) session.kind = ClientClass::kNormal;
  if (--client_count_ == 0) audience_changed();
}

void Broker::forget_pattern(Subscribers::reference pattern) {
  const auto alike = patterns_.find(plain_start_of(pattern.first));
  alike->second.erase(&pattern);
  if (alike->second.empty()) patterns_.erase(alike);
}

void Broker::unsubscribe_from_everything(Session& session) {
  for (const Topic topic : kEveryTopic) {
    for (const std::string& name : names_of(session, topic)) unsubscribe(session, topic, name);
  }
}

size_t Broker::count_of(const Session& session, Topic topic) {
  const auto* subscriptions = session.state.find<Subscriptions>();
  return subscriptions == nullptr ? 0 : subscriptions->by_topic[static_cast<size_t>(topic)].size();
}

std::vector<std::string> Broker::names_of(const Session& session, Topic topic) {
  std::vector<std::string> names;
  if (const auto* subscriptions = session.state.find<Subscriptions>()) {
    for (const auto& [named, place] : subscriptions->by_topic[static_cast<size_t>(topic)]) {
      names.push_back(named->first);
    }
  }
  return names;
}

size_t Broker::send_to_channel(Topic topic, std::string_view kind, std::string_view channel,
                               std::string_view message) const {
  const Subscribers& all = subscribers(topic);
  const auto named = all.empty() ? all.end() : all.find(channel);
  return named == all.end() ? 0 : send_to_all(named->second, {kind, channel, message});
}

size_t Broker::publish(std::string_view channel, std::string_view message) const {
  size_t deliveries = send_to_channel(Topic::kChannel, "message", channel, message);
  for_each_prefix_of(channel, patterns_, [&](const auto& alike) {
    for (const auto* named : alike.second) {
      const auto& [pattern, sessions] = *named;
      if (glob_matches(pattern, channel))
        deliveries += send_to_all(sessions, {"pmessage", pattern, channel, message});
    }
  });
  return deliveries;
}

size_t Broker::publish_to_shard(std::string_view channel, std::string_view message) const {
  return send_to_channel(Topic::kShardChannel, "smessage", channel, message);
}

void Broker::add_info(Info& info) const {
  info.add(Info::kClients, "pubsub_clients", client_count_);
  info.add(Info::kStats, "pubsub_channels", subscribers(Topic::kChannel).size());
  info.add(Info::kStats, "pubsub_patterns", subscribers(Topic::kPattern).size());
  info.add(Info::kStats, "pubsubshard_channels", subscribers(Topic::kShardChannel).size());
}

}  // namespace rk
