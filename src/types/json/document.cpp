#include "types/json/document.hpp"

#include "types/json/stored/packed.hpp"
#include "types/json/stored/tree.hpp"

namespace rk::json {

Value Document::root() const { return boxed() ? box<Tree>().root() : Value(bytes()); }

const Tree* Document::tree() const { return boxed() ? &box<Tree>() : nullptr; }

void Document::assign(std::string_view packed) {
  if (packed.size() > kMostInlineBytes) {
    become(std::make_unique<Tree>(packed));
  } else {
    copy_bytes(overwrite(packed.size(), deadline()), packed);
  }
}

void Document::replace(Value target, std::string_view packed) { splice_at(target, target.packed(), packed); }

void Document::extend_string(Value string, std::string_view more) {
  splice_at(string, {end_of(string.packed()) - 1, 1}, more.substr(1));
}

void Document::insert_elements(Value array, size_t index, std::string_view run) {
  if (names_node(*array.at_))
    return change_tree([&](Tree& tree) { tree.insert(node_at(array.at_), index, run); });
  if (array.empty()) return splice_at(array, nothing_at(array.at_ + 1), run);
  if (const char* next = find_item(array.at_ + 1, array.end_, index))
    return splice_at(array, nothing_at(next), std::string(run) + mark::kComma);
  splice_at(array, nothing_at(end_of(array.packed()) - 1), mark::kComma + std::string(run));
}

void Document::erase_element(Value array, size_t index) {
  if (names_node(*array.at_))
    return change_tree([&](Tree& tree) { tree.erase(node_at(array.at_), index, 1); });
  const char* begin = find_item(array.at_ + 1, array.end_, index);
  const char* end = skip_item(begin, array.end_);
  if (index > 0) {
    --begin;
  } else if (*end == mark::kComma) {
    ++end;
  }
  splice_at(array, {begin, end}, "");
}

void Document::keep_elements(Value array, size_t first, size_t count) {
  if (names_node(*array.at_)) {
    return change_tree([&, node = node_at(array.at_)](Tree& tree) {
      tree.erase(node, first + count, tree.item_count(node) - first - count);
      tree.erase(node, 0, first);
    });
  }
  std::string kept(1, mark::kOpenArray);
  if (count > 0) {
    const char* begin = find_item(array.at_ + 1, array.end_, first);
    kept.append(begin, skip_item(find_item(begin, array.end_, count - 1), array.end_));
  }
  replace(array, kept + mark::kCloseArray);
}

void Document::add_member(Value object, std::string_view name, std::string_view packed) {
  const bool is_node = names_node(*object.at_);
  std::string item(is_node || object.empty() ? 0 : 1, mark::kComma);
  item.append(name).append(1, mark::kColon).append(packed);
  if (!is_node) return splice_at(object, nothing_at(end_of(object.packed()) - 1), item);
  change_tree([&](Tree& tree) { tree.insert(node_at(object.at_), object.size(), item); });
}

void Document::erase_member(Value object, std::string_view name) {
  if (names_node(*object.at_))
    return change_tree([&](Tree& tree) { tree.erase_member(node_at(object.at_), name); });
  const char* first = object.at_ + 1;
  const char* erased = find_member(first, object.end_, name);
  const char* last = find_item(erased, object.end_, count_items(erased, object.end_) - 1);
  const char* end = skip_item(last, object.end_);
  if (erased == last) return splice_at(object, {erased == first ? erased : erased - 1, end}, "");
  splice_at(object, {erased, end}, std::string(last, end).append(skip_item(erased, end), last - 1));
}

void Document::splice_at(Value near, std::string_view removed, std::string_view added) {
  if (boxed()) return change_tree([&](Tree& tree) { tree.splice(near.piece_, removed, added); });
  const std::string_view old = bytes();
  const size_t offset = removed.data() - old.data();
  if (added.size() == removed.size()) {
    copy_bytes(change_bytes() + offset, added);
  } else if (old.size() - removed.size() + added.size() <= kMostInlineBytes) {
    copy_bytes(splice(offset, removed.size(), added.size()), added);
  } else {
    assign(std::string(old).replace(offset, removed.size(), added));
  }
}

void Document::change_tree(FunctionRef<void(Tree&)> change) {
  Tree& tree = change_box<Tree>();
  change(tree);
  if (tree.packed_bytes() > kMostInlineBytes / 2) return;
  std::string packed;
  tree.root().for_each_span([&](std::string_view span) { packed += span; });
  assign(packed);
}

}  // namespace rk::json
