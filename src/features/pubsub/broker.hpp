// Who subscribes to what, and the delivery of messages to them. Delivery only appends to output buffers, so
// it never waits for a subscriber and never changes a subscription.
#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

// Three separate sets of names.
enum class Topic { kChannel, kPattern, kShardChannel };
inline constexpr std::array kEveryTopic = {Topic::kChannel, Topic::kPattern, Topic::kShardChannel};

class Broker {
 public:
  using Subscribers = StringMap<std::vector<Session*>>;

  explicit Broker(Engine& engine);

  void subscribe(Session& session, Topic topic, std::string_view name);
  void unsubscribe(Session& session, Topic topic, std::string_view name);
  static size_t count_of(const Session& session, Topic topic);
  static std::vector<std::string> names_of(const Session& session, Topic topic);

  // Each returns the number of deliveries.
  size_t publish(std::string_view channel, std::string_view message) const;
  size_t publish_to_shard(std::string_view channel, std::string_view message) const;

  // No name in it is without a subscriber.
  const Subscribers& subscribers(Topic topic) const { return subscribers_[static_cast<size_t>(topic)]; }
  bool has_audience() const { return client_count_ > 0; }

  // The first subscriber has come, or the last has gone.
  Signal<void()> audience_changed;
  // By a client's PUBLISH or SPUBLISH. A listener takes the message to other servers, in place of
  // replication.
  Signal<void(Topic, std::string_view channel, std::string_view message)> published;
  // Set by replication while it keeps a stream. Otherwise messages stay out of the journal, and so off the
  // disk.
  bool has_replicas = false;

 private:
  // Where a session stands in the subscribers of each of its names, so that it leaves in constant time.
  using Places = std::unordered_map<Subscribers::pointer, size_t>;
  struct Subscriptions {
    std::array<Places, kEveryTopic.size()> by_topic;
    size_t total = 0;
  };

  static constexpr size_t kNameBytes = memory::kNodeBytes<Subscribers::value_type>;  // Without its text.
  static constexpr size_t kPlaceBytes = memory::kNodeBytes<Places::value_type> + sizeof(void*);

  static Places& places_of(Session& session, Topic topic);
  size_t send_to_channel(Topic topic, std::string_view kind, std::string_view channel,
                         std::string_view message) const;
  void forget_pattern(Subscribers::reference pattern);
  void unsubscribe_from_everything(Session& session);
  void add_info(Info& info) const;

  std::array<Subscribers, kEveryTopic.size()> subscribers_;
  // By the plain text that they start with, so that a message meets only those that it may match.
  std::map<std::string, std::unordered_set<Subscribers::pointer>, std::less<>> patterns_;
  size_t client_count_ = 0;
  memory::TransientBytes map_bytes_{memory::Transient::kBuffers};  // About what the subscriptions take.
  Subscription<&Hooks::session_closed> on_close_;
  Subscription<&Hooks::session_reset> on_reset_;
  Subscription<&Hooks::describe_session> on_describe_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
