// Keyspace notifications: turns the keyspace's events into messages, while someone may be listening.

#include "features/pubsub/broker.hpp"
#include "features/pubsub/parts.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

constexpr uint32_t kFieldChannels =
    kSubkeyspaceChannel | kSubkeyeventChannel | kSubkeyspaceItemChannel | kSubkeyspaceEventChannel;
constexpr uint32_t kEveryChannel = kKeyspaceChannel | kKeyeventChannel | kFieldChannels;

// Replaces `text`, keeping its storage.
std::string_view join_into(std::string& text, const auto&... parts) {
  text.clear();
  ((text += parts), ...);
  return text;
}

// "2:id,4:name"
std::string with_lengths(std::span<const std::string> fields) {
  std::string list;
  for (const std::string& field : fields) {
    if (!list.empty()) list += ',';
    list.append(NumberText(field.size()).view()).append(":").append(field);
  }
  return list;
}

class Notifications {
 public:
  explicit Notifications(Engine& engine)
      : wanted_(engine.config.notify_keyspace_events),
        broker_(engine.feature<Broker>()),
        on_event_(engine.keyspace.signals.notified, std::bind_front(&Notifications::announce, this),
                  Initially::kStopped),
        on_audience_(broker_.audience_changed, [this] { listen_if_wanted(); }) {
    wanted_.on_change([this] { listen_if_wanted(); });
  }

 private:
  void listen_if_wanted() { on_event_.listen(wants(kEveryChannel) && broker_.has_audience()); }
  bool wants(uint32_t bits) const { return (*wanted_ & bits) != 0; }

  std::string_view channel(std::string_view family, int db, const auto&... subject) {
    return join_into(channel_, family, NumberText(db).view(), "__:", subject...);
  }

  void announce(const Notification& news) {
    if (!wants(news.event.event_class)) return;
    const std::string_view event = news.event.name;
    if (wants(kKeyspaceChannel)) broker_.publish(channel("__keyspace@", news.db, news.key), event);
    if (wants(kKeyeventChannel)) broker_.publish(channel("__keyevent@", news.db, event), news.key);
    if (wants(kFieldChannels) && !news.fields.empty()) announce_fields(news);
    memory::reset_scratch(channel_);
    memory::reset_scratch(message_);
  }

  void announce_fields(const Notification& news) {
    const std::string_view event = news.event.name;
    const std::string fields = with_lengths(news.fields);
    if (wants(kSubkeyspaceChannel)) {
      broker_.publish(channel("__subkeyspace@", news.db, news.key), join_into(message_, event, '|', fields));
    }
    if (wants(kSubkeyeventChannel)) {
      broker_.publish(channel("__subkeyevent@", news.db, event),
                      join_into(message_, NumberText(news.key.size()).view(), ':', news.key, '|', fields));
    }
    // A line break ends the key in this channel's name, so a key that has one would be ambiguous.
    if (wants(kSubkeyspaceItemChannel) && news.key.find('\n') == std::string_view::npos) {
      for (const std::string& field : news.fields) {
        broker_.publish(channel("__subkeyspaceitem@", news.db, news.key, '\n', field), event);
      }
    }
    if (wants(kSubkeyspaceEventChannel)) {
      broker_.publish(channel("__subkeyspaceevent@", news.db, event, '|', news.key), fields);
    }
  }

  const Setting<EventClasses>& wanted_;
  Broker& broker_;
  std::string channel_;
  std::string message_;
  Subscription<&Keyspace::Signals::notified> on_event_;
  Subscription<&Broker::audience_changed> on_audience_;
};

}  // namespace

void install_notifications(Engine& engine) { engine.feature<Notifications>(); }

}  // namespace rk
