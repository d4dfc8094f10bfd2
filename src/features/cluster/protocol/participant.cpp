#include "features/cluster/protocol/participant.hpp"

#include "features/cluster/state/nodes_text.hpp"
#include "redkite/base/log.hpp"

namespace rk::cluster {

void Participant::resume() {
  for (auto& [id, node] : topology.nodes()) node.contact = {.known_since = now(), .failed_at = now()};
  if (topology.nodes().size() > 1) availability_.wait_for_news();
}

void Participant::tick() {
  links.close_useless();
  gossip.lift_old_bans();
  failures.tick();
  membership.tick();
  if (Node* const orphan = migration_.choose_primary(); orphan != nullptr && !manual_failover.is_under_way())
    claims.become_replica_of(*orphan);
  must_judge_ = true;
}

LinkId Participant::link_accepted(std::string peer_ip, std::string local_ip) {
  return links.accept(std::move(peer_ip), std::move(local_ip)).id;
}

void Participant::link_opened(LinkId id) {
  BusLink& link = *links.find(id);
  link.is_open = true;
  gossip.ping(*link.node);
}

void Participant::receive(LinkId id, std::string_view bytes) {
  links.find(id)->input.append(bytes);
  const Status status = handle_input(id);
  BusLink* const link = links.find(id);
  if (link == nullptr) return;
  if (status.ok()) {
    if (link->input.empty()) link->input.release();
  } else {
    log::warning("Closing a cluster link of {} after a bad message: {}", link->peer_name(),
                 status.error().text);
    links.close(link);
  }
}

// Any message may close its link.
Status Participant::handle_input(LinkId id) {
  while (BusLink* const link = links.find(id)) {
    if (!RK_TRY(Links::has_message(*link))) break;
    const Message message = RK_TRY(links.take_message(*link));
    handle(*link, message);
  }
  return kOk;
}

void Participant::handle(BusLink& link, const Message& message) {
  const auto type = static_cast<size_t>(message.type);
  if (type >= dropped_types.size() || dropped_types[type]) return;
  const LinkId id = link.id;
  if (Node* const sender = membership.identify(link, message)) hear(*sender, link, message);
  const bool wants_answer = message.type == MessageType::kPing || message.type == MessageType::kMeet;
  if (wants_answer && links.find(id) != nullptr) gossip.answer(link);
}

void Participant::hear(Node& sender, const BusLink& link, const Message& message) {
  const Header& header = message.header;
  sender.contact.heard_at = now();
  sender.replication_offset = header.replication_offset;
  topology.raise_current_epoch(std::max(header.current_epoch, header.config_epoch));
  if (&sender == myself().primary) manual_failover.hear_from_primary(header);

  switch (message.type) {
    case MessageType::kPing:
    case MessageType::kPong:
    case MessageType::kMeet:
      return hear_heartbeat(sender, link, message);
    case MessageType::kFail:
      return failures.hear_failure(sender, std::get<Failure>(message.body));
    case MessageType::kUpdate:
      return claims.hear_update(std::get<Update>(message.body));
    case MessageType::kVoteRequest:
      return voter_.hear_request(sender, link, header);
    case MessageType::kVote:
      return election.hear_vote(sender, header);
    case MessageType::kPauseRequest:
      return manual_failover.hear_pause_request(sender);
    case MessageType::kPublish:
    case MessageType::kPublishToShard:
      return host.deliver(message.type, std::get<Publication>(message.body));
    case MessageType::kModule:
      if (const auto* reading = std::get_if<FenceReading>(&message.body)) fence_heard(reading->value);
      return;
  }
}

void Participant::hear_heartbeat(Node& sender, const BusLink& link, const Message& message) {
  const auto& heartbeat = std::get<Heartbeat>(message.body);
  claims.hear_heartbeat(sender, link, message.header);
  membership.hear_heartbeat(sender, link, message.header, heartbeat);
  if (message.type == MessageType::kPong && !link.is_inbound()) failures.hear_answer(sender);
  for (const Rumour& rumour : heartbeat.rumours) failures.hear_rumour(sender, rumour);
}

void Participant::publish(MessageType type, const Publication& publication) {
  std::vector<Node*> audience = links.others();
  if (type == MessageType::kPublishToShard)
    std::erase_if(audience, [&](const Node* node) { return node->shard_id != myself().shard_id; });
  links.send_to(audience, type, publication);
}

void Participant::reset() {
  topology.make_primary(myself());
  topology.move_slots(myself(), nullptr);
  topology.close_all_slots();
  if (topology.nodes().size() > 1) topology.set_shard(myself(), host.new_id());
  membership.forget_everyone();
  manual_failover.cancel();
}

void Participant::take_new_identity() {
  topology.rename(myself(), host.new_id());
  topology.set_shard(myself(), host.new_id());
  topology.update(myself().config_epoch, 0);
  topology.update(topology.current_epoch, 0);
  topology.update(topology.last_vote_epoch, 0);
}

void Participant::settle() {
  apply_role();
  manual_failover.advance();
  if (host.replication().is_loading) {
    election.cancel();
  } else if (manual_failover.may_stand()) {
    election.advance_manually();
  } else {
    election.advance();
  }
  apply_role();

  bool has_changed = settled_version_ != topology.version();
  if (has_changed || must_judge_) has_changed |= availability_.judge();
  settled_version_ = topology.version();
  must_judge_ = false;
  if (must_announce_) gossip.tell_everyone();
  must_announce_ = false;

  if (const std::optional<SlotSet> lost = claims.take_lost_slots()) topology.signals.slots_lost(*lost);
  if (has_changed) topology.signals.changed();
}

void Participant::apply_role() {
  const Node* const primary = myself().primary;
  host.follow(primary);
  const std::string_view id = primary != nullptr ? primary->id : std::string_view();
  if (followed_ == id) return;
  followed_ = id;
  election.cancel();
  manual_failover.cancel();
  announce_soon();
}

void Participant::flush() {
  constexpr Ms kMsBetweenAttempts = 1000;
  if (saved_version_ != topology.version() &&
      (!save_failed_at_ || since(*save_failed_at_) >= kMsBetweenAttempts))
    save();
  // A node that cannot save goes on serving. But after a restart it could use an epoch for a second time.
  if (saved_version_ != topology.version()) {
    links.drop_queued(MessageType::kVoteRequest);
    links.drop_queued(MessageType::kVote);
  }
  links.send_queued();
}

bool Participant::save() {
  if (!host.save(print_nodes_file(topology, host.transport()))) {
    save_failed_at_ = now();
    return false;
  }
  save_failed_at_.reset();
  saved_version_ = topology.version();
  return true;
}

}  // namespace rk::cluster
