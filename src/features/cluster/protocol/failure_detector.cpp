#include "features/cluster/protocol/failure_detector.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {

void FailureDetector::tick() {
  constexpr Ms kMsBetweenExtraPings = 1000;
  if (since(pinged_someone_at_) >= kMsBetweenExtraPings) ping_someone();

  bool has_news = false;
  for (auto& [id, node] : topology.nodes()) {
    if (is_myself(node) || node.in_handshake) continue;
    keep_in_touch(node);
    if (node.health == Health::kWell && is_overdue(node)) {
      log::verbose("Node {} may have failed", node.name());
      node.health = Health::kSuspected;
      has_news = true;
    }
    fail_if_agreed(node);
  }
  // Left to the regular pings, our report could hold up a failover for half a node timeout.
  if (has_news && myself().is_voter()) {
    std::vector<Node*> voters = links_.others();
    std::erase_if(voters, [](const Node* node) { return !node->is_voter(); });
    gossip_.tell(voters);
  }
}

// Keeps gossip moving, however long the node timeout is.
void FailureDetector::ping_someone() {
  pinged_someone_at_ = now();
  std::vector<Node*> idle = links_.others();
  std::erase_if(idle, [](const Node* node) { return node->contact.awaited_since.has_value(); });
  if (idle.empty()) return;
  Node* const one = idle[host.random_below(idle.size())];
  Node* const another = idle[host.random_below(idle.size())];
  gossip_.ping(one->contact.answered_at < another->contact.answered_at ? *one : *another);
}

void FailureDetector::keep_in_touch(Node& node) {
  const Contact& contact = node.contact;
  if (contact.link_to == nullptr) return;
  const Ms timeout = node_timeout();
  if (!contact.awaited_since) {
    const Ms interval = *settings.ping_interval_ms > 0 ? *settings.ping_interval_ms : timeout / 2;
    if (!contact.answered_at || since(*contact.answered_at) > interval) gossip_.ping(node);
    return;
  }
  // The fault may be the link's, so a new one gets a chance before the node is suspected. While the node's
  // own messages arrive, our ping is more likely to be queued behind large ones.
  const Ms patience = since(contact.heard_at) > timeout / 2 ? timeout / 2 : timeout;
  if (since(*contact.awaited_since) > patience && since(contact.link_to->created_at) > timeout)
    links_.close(contact.link_to);
}

bool FailureDetector::is_overdue(const Node& node) const {
  const Contact& contact = node.contact;
  return contact.awaited_since && since(std::max(*contact.awaited_since, contact.heard_at)) > node_timeout();
}

void FailureDetector::hear_answer(Node& node) {
  node.contact.awaited_since.reset();
  node.contact.answered_at = now();
  if (node.health == Health::kSuspected) node.health = Health::kWell;
  // A primary that still has its slots stays failed for long enough that an election can finish.
  if (node.has_failed() && (!node.is_voter() || since(node.contact.failed_at) > 2 * node_timeout())) {
    log::notice("Node {} is back", node.name());
    topology.update(node.health, Health::kWell);
  }
}

void FailureDetector::hear_rumour(const Node& sender, const Rumour& rumour) {
  Node* const node = topology.find(rumour.id);
  if (node == nullptr || is_myself(*node)) return;
  Contact& contact = node->contact;
  if (rumour.health != Health::kWell) {
    if (sender.is_primary()) contact.suspected_by[sender.id] = now();
    return fail_if_agreed(*node);
  }
  contact.suspected_by.erase(sender.id);

  // Its answer to another node saves us a ping, which keeps a large cluster's traffic down. A time in the
  // future shows that the sender's clock is wrong.
  if (contact.awaited_since || count_reports(*node) > 0) return;
  const Ms answered_at = now() - (host.unix_now() - int64_t{rumour.answered_unix_seconds} * 1000);
  if (answered_at <= now() && contact.answered_at && answered_at > *contact.answered_at)
    contact.answered_at = answered_at;
}

void FailureDetector::hear_failure(const Node& sender, const Failure& failure) {
  Node* const node = topology.find(failure.id);
  if (node == nullptr || is_myself(*node) || node->has_failed()) return;
  log::notice("Node {} has failed, says {}", node->name(), sender.name());
  mark_failed(*node);
}

int FailureDetector::count_reports(Node& node) {
  std::erase_if(node.contact.suspected_by,
                [&](const auto& report) { return since(report.second) > 2 * node_timeout(); });
  int count = 0;
  for (const auto& [id, reported_at] : node.contact.suspected_by) {
    if (const Node* reporter = topology.find(id); reporter != nullptr && reporter->is_voter()) ++count;
  }
  return count;
}

void FailureDetector::fail_if_agreed(Node& node) {
  if (node.health != Health::kSuspected) return;
  if (count_reports(node) + (myself().is_voter() ? 1 : 0) < topology.majority()) return;
  log::notice("Node {} has failed: most primaries cannot reach it", node.name());
  mark_failed(node);
  links_.broadcast(MessageType::kFail, Failure{node.id});
}

void FailureDetector::mark_failed(Node& node) {
  topology.update(node.health, Health::kFailed);
  node.contact.failed_at = now();
}

}  // namespace rk::cluster
