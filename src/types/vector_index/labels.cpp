#include "types/vector_index/labels.hpp"

#include <algorithm>

#include "redkite/base/memory/memory.hpp"

namespace rk::vectors {

Labels::~Labels() {
  for (Page& page : pages_) free_page(page);
}

size_t Labels::memory_bytes() const {
  return entries_.memory_bytes() + pages_.capacity() * sizeof(Page) +
         pages_in_use_ * kLabelsPerPage * sizeof(Node);
}

void Labels::append(Label label, uint64_t fingerprint) {
  const Node node = entries_.size();
  const Node next = first(label);
  const Entry& added = *new (entries_.append()) Entry{fingerprint, label, kNoNode, next};
  if (next == kNoNode) {
    count_label(label);
  } else {
    entry(next).previous = node;
  }
  pointer_to(added) = node;
}

void Labels::remove(Node node) {
  const Entry removed = entry(node);
  pointer_to(removed) = removed.next;
  if (removed.next != kNoNode) entry(removed.next).previous = removed.previous;
  if (first(removed.label) == kNoNode) uncount_label(removed.label);

  entries_.remove(node);
  if (node == entries_.size()) return;
  const Entry& moved = entry(node);
  pointer_to(moved) = node;
  if (moved.next != kNoNode) entry(moved.next).previous = node;
}

bool Labels::release_some() {
  if (entries_.release_some()) return true;
  for (Page& page : pages_) free_page(page);  // A few hundred for each million labels.
  return false;
}

Node& Labels::pointer_to(const Entry& entry) {
  if (entry.previous != kNoNode) return this->entry(entry.previous).next;
  return pages_[entry.label / kLabelsPerPage].first_nodes[entry.label % kLabelsPerPage];
}

void Labels::count_label(Label label) {
  ++count_;
  pages_.resize(std::max(pages_.size(), label / kLabelsPerPage + 1));
  Page& page = pages_[label / kLabelsPerPage];
  if (page.count++ > 0) return;
  page.first_nodes = static_cast<Node*>(memory::chunks.allocate(kLabelsPerPage * sizeof(Node)));
  std::fill_n(page.first_nodes, kLabelsPerPage, kNoNode);
  ++pages_in_use_;
}

void Labels::uncount_label(Label label) {
  Page& page = pages_[label / kLabelsPerPage];
  if (--page.count == 0) free_page(page);
  --count_;
}

void Labels::free_page(Page& page) {
  if (page.first_nodes == nullptr) return;
  memory::chunks.release(page.first_nodes, kLabelsPerPage * sizeof(Node));
  page = {};
  --pages_in_use_;
}

void Labels::check_invariants() const {
  size_t firsts = 0;
  for (Node node = 0; node < entries_.size(); ++node) {
    const Entry& each = entry(node);
    firsts += is_first(node) ? 1 : 0;
    RK_CHECK((is_first(node) ? first(each.label) : next(each.previous)) == node);
    RK_CHECK(each.next == kNoNode ||
             (entry(each.next).previous == node && label_of(each.next) == each.label));
  }
  size_t in_pages = 0;
  for (const Page& page : pages_) in_pages += page.count;
  RK_CHECK(firsts == count_ && in_pages == count_);
}

}  // namespace rk::vectors
