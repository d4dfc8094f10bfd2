#include "types/stream/commands/delivery.hpp"

#include "redkite/base/check.hpp"

namespace rk::stream {

namespace {

const ConsumerGroup& existing_group(const StreamContent& content, std::string_view name) {
  const ConsumerGroup* group = content.find_group(name);
  RK_CHECK(group != nullptr);
  return *group;
}

}  // namespace

Delivery::Delivery(Call& call, Edit<Stream>& stream, std::string_view key, std::string_view group,
                   std::string_view consumer)
    : call_(call),
      stream_(*stream),
      content_(stream->content()),
      key_(key),
      group_name_(group),
      group_(existing_group(content_, group)),
      started_at_(group_.last_delivered),
      is_recorded_(call.wants_replay()) {
  if (const Consumer* known = group_.find_consumer(consumer)) {
    consumer_ = known->number;
    stream->mark_seen(group, consumer_, call.now());
  } else {
    stream.announce_as(kCreateConsumer);
    consumer_ = stream->change_group(group).add_consumer(consumer, call.now());
    call.replay_as("XGROUP", "CREATECONSUMER", key, group, consumer);
  }
}

Delivery::~Delivery() {
  replay_claims();
  if (!is_recorded_ || group_.last_delivered == started_at_) return;
  call_.replay_as("XGROUP", "SETID", key_, group_name_, StreamIdText(group_.last_delivered), "ENTRIESREAD",
                  static_cast<int64_t>(group_.entries_read.value_or(-1)));
}

ConsumerGroup& Delivery::change() {
  if (changing_ == nullptr) changing_ = &stream_.change_group(group_name_);
  return *changing_;
}

void Delivery::assign(StreamId id, UnixMs delivered_at, uint64_t deliveries) {
  RK_DCHECK(log().find(id).has_value());
  change().set_pending({id, delivered_at, deliveries, consumer_});
  if (!is_recorded_) return;
  if (claimed_with_ != std::pair(delivered_at, deliveries)) replay_claims();
  claimed_with_ = {delivered_at, deliveries};
  claimed_.emplace_back(id);
}

void Delivery::drop(StreamId id) {
  change().erase_pending(id);
  call_.replay_as("XACK", key_, group_name_, StreamIdText(id));
}

void Delivery::advance_to(StreamId id) { content_.advance(change(), id); }

void Delivery::skip_to(StreamId id) { change().last_delivered = id; }

void Delivery::replay_claims() {
  if (claimed_.empty()) return;
  const NumberText time(claimed_with_.first);
  const NumberText deliveries(claimed_with_.second);
  std::vector<std::string_view> words;
  words.reserve(claimed_.size() + 11);
  words.insert(words.end(), {"XCLAIM", key_, group_name_, consumer().name, "0"});
  words.insert(words.end(), claimed_.begin(), claimed_.end());
  words.insert(words.end(), {"TIME", time, "RETRYCOUNT", deliveries, "FORCE", "JUSTID"});
  call_.replay_words(words);
  claimed_.clear();
}

}  // namespace rk::stream
