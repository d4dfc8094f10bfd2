// Random changes to a document, held against a plain tree. The document grows and shrinks between its forms.

#include <random>

#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"
#include "types/json/document.hpp"
#include "types/json/stored/tree.hpp"

namespace rk::test {
namespace {

struct Model {
  enum Shape { kScalar, kArray, kObject };

  std::string text() const {
    if (shape == kScalar) return scalar;
    std::string all(1, shape == kArray ? '[' : '{');
    for (const Model& item : items) {
      if (all.size() > 1) all += ',';
      all += (shape == kObject ? '"' + item.name + "\":" : "") + item.text();
    }
    return all + (shape == kArray ? ']' : '}');
  }

  Shape shape = kScalar;
  std::string scalar;
  std::vector<Model> items;
  std::string name;  // If it is a member.
};

class JsonModel : public ::testing::TestWithParam<int>, public TestEngine {
 protected:
  size_t below(size_t limit) { return random_() % limit; }
  std::string new_name() {
    return fmt::format("n{}{}", ++names_, std::string(below(300) == 0 ? 5000 : 0, 'x'));
  }

  Model scalar() {
    static const std::string kScalars[] = {"null",
                                           "true",
                                           "7",
                                           "-12345678901",
                                           "1.5",
                                           "0.30000000000000004",
                                           "1e-7",
                                           "0.10000000149011612",
                                           R"("")",
                                           R"("a,[\"}\\")",
                                           R"("é\n\u0001")"};
    if (below(100) == 0) return {.scalar = '"' + std::string(below(3000), 's') + '"'};
    return {.scalar = kScalars[below(std::size(kScalars))]};
  }

  // With about this many scalars.
  Model value(size_t weight) {
    if (weight <= 1 && below(4) > 0) return scalar();
    Model container{below(2) == 0 ? Model::kArray : Model::kObject};
    const size_t count = below(2) == 0 ? below(4) : below(weight + 1);
    for (size_t i = 0; i < count; ++i) {
      container.items.push_back(value(weight / count));
      container.items.back().name = new_name();
    }
    return container;
  }
  Model new_value() { return value(below(12) == 0 ? below(600) : below(5)); }

  static std::string step_to(const Model& container, size_t index) {
    return container.shape == Model::kArray ? fmt::format("[{}]", index) : '.' + container.items[index].name;
  }
  static std::string counted(size_t count) { return fmt::format("[{}]", count); }

  // Mostly an outer one, since those are the large ones.
  Model& some_container(std::string& path) {
    Model* container = &root_;
    for (size_t tries = below(4); tries > 0 && !container->items.empty(); --tries) {
      size_t index = below(container->items.size());
      for (size_t other = 0; other < container->items.size() && tries % 2 == 1; ++other) {
        if (container->items[other].items.size() > container->items[index].items.size()) index = other;
      }
      if (container->items[index].shape == Model::kScalar) continue;
      path += step_to(*container, index);
      container = &container->items[index];
    }
    return *container;
  }

  void add_to(Model& container, const std::string& path) {
    std::vector<Model>& items = container.items;
    if (container.shape == Model::kObject) {
      items.push_back(new_value());
      items.back().name = new_name();
      ASSERT_EQ(run_words({"JSON.SET", "k", path + '.' + items.back().name, items.back().text()}), "+OK");
      return;
    }
    size_t index = below(2) == 0 ? items.size() : below(items.size() + 1);
    std::vector<std::string> words{"JSON.ARRINSERT", "k", path, std::to_string(index)};
    for (size_t count = below(20) == 0 ? 300 : 1 + below(2); count > 0; --count)
      words.push_back(items.insert(items.begin() + index++, count > 2 ? scalar() : new_value())->text());
    ASSERT_EQ(run_words(words), counted(items.size()));
  }

  void change_item(Model& container, const std::string& path) {
    std::vector<Model>& items = container.items;
    const size_t index = below(3) == 0 ? items.size() - 1 : below(items.size());
    Model& item = items[index];
    const std::string item_path = path + step_to(container, index);
    ASSERT_EQ(run_words({"JSON.GET", "k", item_path}), "\"[" + item.text() + "]\"");
    if (item.scalar.starts_with('"') && below(2) == 0) {
      const std::string more(below(10) == 0 ? below(3000) : 3, 'm');
      item.scalar.insert(item.scalar.size() - 1, more);
      ASSERT_THAT(run_words({"JSON.STRAPPEND", "k", item_path, '"' + more + '"'}), StartsWith("["));
    } else if (below(2) == 0 || (&container == &root_ && items.size() == 1)) {
      const std::string name = item.name;
      item = new_value();
      item.name = name;
      ASSERT_EQ(run_words({"JSON.SET", "k", item_path, item.text()}), "+OK");
    } else {
      if (container.shape == Model::kObject) std::swap(item, items.back());
      items.erase(container.shape == Model::kObject ? items.end() - 1 : items.begin() + index);
      ASSERT_EQ(run_words({"JSON.DEL", "k", item_path}), "1");
    }
  }

  void take_many(Model& container, const std::string& path) {
    std::vector<Model>& items = container.items;
    if (container.shape == Model::kObject) {
      items.clear();
      ASSERT_EQ(run_words({"JSON.CLEAR", "k", path}), "1");
      return;
    }
    const size_t first = below(items.size());
    const size_t last = first + below(items.size() - first);
    items = std::vector(items.begin() + first, items.begin() + last + 1);
    ASSERT_EQ(run_words({"JSON.ARRTRIM", "k", path, std::to_string(first), std::to_string(last)}),
              counted(items.size()));
  }

  void change() {
    std::string path = "$";
    Model& container = some_container(path);
    const size_t choice = below(40);
    if (container.items.empty() || choice < 14) return add_to(container, path);
    if (choice < 38) return change_item(container, path);
    take_many(container, path);
  }

  // Returns whether the document is a tree.
  bool check(const char* key) {
    EXPECT_EQ(run_words({"JSON.GET", key}), '"' + root_.text() + '"');
    const Entry* entry = engine.keyspace.find_stored(0, key);
    if (entry->boxed()) View<json::Document>(entry)->tree()->check_invariants();
    return entry->boxed();
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  size_t names_ = 0;
  Model root_{GetParam() % 2 == 0 ? Model::kObject : Model::kArray};
};

INSTANTIATE_TEST_SUITE_P(Seeds, JsonModel, ::testing::Range(0, 6));

TEST_P(JsonModel, FollowsRandomChanges) {
  stop_recording();
  run_words({"JSON.SET", "k", "$", root_.text()});
  int checks_by_form[2] = {};
  for (int step = 1; step <= 600 && !HasFailure(); ++step) {
    change();
    if (step % 5 == 0) ++checks_by_form[check("k") ? 1 : 0];
    if (step % 100 != 0) continue;
    run("COPY k copy REPLACE");
    check("copy");
    const std::string dump = run("DUMP k");
    ASSERT_EQ(run_words({"RESTORE", "restored", "0", dump.substr(1, dump.size() - 2), "REPLACE"}), "+OK");
    check("restored");
  }
  EXPECT_GT(checks_by_form[0], 0);
  EXPECT_GT(checks_by_form[1], 0);
  run("FLUSHALL");
  collect_garbage();
}

}  // namespace
}  // namespace rk::test
