#include "types/vector_index/links.hpp"

#include <algorithm>
#include <utility>

namespace rk::vectors {

Links::Links(uint32_t m)
    : m_(m), lowest_(sizeof(List) + 2 * m * sizeof(Node)), upper_(sizeof(List) + (m + 1) * sizeof(Node)) {}

int Links::level_of(Node node) const {
  int level = 0;
  for (uint32_t row = list(node, 0).above; row != kNoNode; row = upper(row).above) ++level;
  return level;
}

bool Links::has(Node node, Node other, int level) const {
  return std::ranges::count(of(node, level), other) > 0;
}

void Links::append(int level) {
  List* top = new (lowest_.append()) List;
  for (; level > 0; --level) {
    top->above = upper_.size();
    top = new (upper_.append()) List;
    owner(*top) = size() - 1;
  }
}

void Links::remove(Node node) {
  announce(node);
  announce(size() - 1);
  for (int level = level_of(node); level > 0; --level) drop_top_level(node, level);
  RK_CHECK(of(node, 0).empty());
  lowest_.remove(node);
  const Node old_number = size();
  if (node == old_number) return;
  for (int level = level_of(node); level >= 0; --level) {
    if (level > 0) owner(list(node, level)) = node;
    for (const Node neighbour : of(node, level)) {
      announce(neighbour);
      place_of(old_number, list(neighbour, level)) = node;
    }
  }
}

void Links::drop_top_level(Node node, int level) {
  RK_CHECK(of(node, level).empty());
  const uint32_t row = std::exchange(list(node, level - 1).above, kNoNode);
  const uint32_t last = upper_.size() - 1;
  if (row != last) {
    List* below = &list(owner(upper(last)), 0);
    while (below->above != last) below = &upper(below->above);
    below->above = row;
  }
  upper_.remove(row);
}

void Links::link(Node a, Node b, int level) {
  RK_DCHECK(a != b && !has(a, b, level));
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    RK_CHECK(!is_full(from, level));
    announce(from);
    List& links = list(from, level);
    links.nodes()[links.count++] = to;
  }
}

void Links::unlink(Node a, Node b, int level) {
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    announce(from);
    List& links = list(from, level);
    place_of(to, links) = links.nodes()[links.count - 1];
    --links.count;
  }
}

Node& Links::place_of(Node node, List& list) {
  Node* const end = list.nodes() + list.count;
  Node* const place = std::find(list.nodes(), end, node);
  RK_CHECK(place != end);
  return *place;
}

void Links::check_invariants() const {
  size_t upper_lists = 0;
  for (Node node = 0; node < size(); ++node) {
    upper_lists += level_of(node);
    for (int level = level_of(node); level >= 0; --level) {
      RK_CHECK(level == 0 || owner(list(node, level)) == node);
      for (const Node other : of(node, level)) {
        RK_CHECK(other < size() && other != node && level_of(other) >= level);
        RK_CHECK(std::ranges::count(of(other, level), node) == 1);
      }
    }
  }
  RK_CHECK(upper_lists == upper_.size());
}

}  // namespace rk::vectors
