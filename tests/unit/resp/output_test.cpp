#include "redkite/resp/output.hpp"

#include <array>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace rk {
namespace {

Shared<SharedBytes> random_string(std::mt19937& random) {
  auto string = Shared<SharedBytes>::make(SharedBytes::kFewestBytes);
  for (char& byte : std::span(string.change().data(), string->view().size()))
    byte = static_cast<char>(random());
  return string;
}

std::string text_of(const Output& output) {
  std::array<std::string_view, 1024> room;
  std::string text;
  for (const std::string_view piece : output.pieces(room)) text += piece;
  return text;
}

TEST(Output, BehavesLikeAStringWhateverIsLent) {
  std::mt19937 random(14);
  const Shared<SharedBytes> string = random_string(random);
  Output output;
  std::string model;
  const auto append = [&](std::string_view bytes) {
    output.append(bytes);
    model += bytes;
  };
  const auto lend = [&] {
    const std::string_view bytes = string->view().substr(random() % 1000);
    ASSERT_TRUE(output.append_loan(bytes));
    model += bytes;
  };
  // Often at the very edge of a loan.
  const auto some_count = [&] {
    return random() % 2 == 0 ? output.view().size() : random() % (model.size() + 1);
  };

  for (int step = 0; step < 2000; ++step) {
    const auto choice = random() % 6;
    if (choice == 0) {
      append(std::to_string(step));
    } else if (choice == 1) {
      lend();
    } else if (choice == 2) {
      const size_t offset = output.buffer().size();
      const size_t position = model.size();
      append("$");
      lend();
      output.insert_in_buffer(offset, "*");
      model.insert(position, "*");
    } else if (choice == 3) {
      model.resize(some_count());
      output.truncate(model.size());
    } else {
      const size_t count = some_count();
      output.consume(count);
      model.erase(0, count);
    }
    ASSERT_EQ(output.size(), model.size());
    ASSERT_TRUE(text_of(output) == model) << step;
    ASSERT_TRUE(model.starts_with(output.view()) && output.view().empty() == model.empty());
    ASSERT_EQ(string->is_shared(), output.lent_bytes() > 0);
  }
}

TEST(Output, GivesOnlyTheFirstPiecesIfThereIsNoRoomForAll) {
  std::mt19937 random(14);
  const Shared<SharedBytes> string = random_string(random);
  Output output;
  for (const char* text : {"a", "b", "c"}) {
    output.append(text);
    output.append_loan(string->view());
  }

  std::array<std::string_view, 3> room;
  ASSERT_EQ(output.pieces(room).size(), 3);
  EXPECT_EQ(room[0], "a");
  EXPECT_EQ(room[1].data(), string->view().data());
  EXPECT_EQ(room[2], "b");
}

TEST(Output, BorrowsNeitherASmallPartNorWhatIsNotShared) {
  const auto string = Shared<SharedBytes>::make(10 * SharedBytes::kFewestBytes);
  Output output;

  EXPECT_FALSE(output.append_loan(string->view().substr(0, SharedBytes::kFewestBytes)));
  EXPECT_FALSE(output.append_loan(std::string(SharedBytes::kFewestBytes, 'x')));
  EXPECT_TRUE(output.empty());
}

}  // namespace
}  // namespace rk
