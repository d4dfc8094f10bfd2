#include <gtest/gtest.h>

#include "redkite/storage/value_handle.hpp"

namespace rk {
namespace {

struct Label : ExtensionHandle {
  static constexpr Type kType = extension_type(47);

  using ExtensionHandle::bytes;
  using ExtensionHandle::ExtensionHandle;

  void assign(std::string_view text) { copy_bytes(overwrite(text.size(), kNever), text); }
  void append(std::string_view text) { copy_bytes(splice(bytes().size(), 0, text.size()), text); }
  void shorten(size_t size) { resize(size); }
};

TEST(Form, EveryTypeIsKnownInlineAndBoxed) {
  for (const Type type : {Type::kString, Type::kList, Type::kSet, Type::kSortedSet, Type::kHash,
                          Type::kStream, extension_type(0), extension_type(47)}) {
    Entry* entry = Entry::make("key", sizeof(void*) + 1, 500);
    store(entry->value_data() + sizeof(void*), type);
    entry->set_form(boxed_form(type));
    EXPECT_TRUE(entry->boxed());
    EXPECT_EQ(entry->type(), type);
    entry->set_form(inline_form(type));
    EXPECT_FALSE(entry->boxed());
    EXPECT_EQ(entry->type(), type);
    EXPECT_EQ(entry->due_at(), 500);
    EXPECT_EQ(entry->key(), "key");
    Entry::destroy(entry);
  }
}

TEST(Form, ACompressedValueKeepsItsTypeAndDeadlines) {
  for (const Form form : {inline_form(Type::kString), inline_form(Type::kSortedSet), Form::kExtension,
                          Form::kPackedHashWithDeadlines}) {
    Entry* entry = Entry::make("key", 16, 500);
    store<UnixMs>(entry->value_data() + kFirstDeadlineAt, 400);
    store(entry->value_data() + 15, Label::kType);
    entry->set_form(form);
    const Type type = entry->type();
    const UnixMs due = entry->due_at();

    entry->value_data()[0] = entry->compressed_tag();
    entry->value_data()[15] = 0;
    entry->set_form(Form::kCompressed);

    EXPECT_TRUE(entry->compressed());
    EXPECT_FALSE(entry->boxed());
    EXPECT_EQ(entry->type(), type);
    EXPECT_EQ(entry->due_at(), due);
    EXPECT_EQ(entry->form_before_compression(), form);
    entry->set_form(inline_form(Type::kString));  // No codec made it.
    Entry::destroy(entry);
  }
}

TEST(Form, AnExtensionTypeNeverSeesItsNumber) {
  Owned<Label> label("key");
  const auto expect_text = [&](std::string_view text) {
    EXPECT_EQ(label->bytes(), text);
    EXPECT_EQ(label->entry()->type(), Label::kType);
  };
  label->append("red");
  expect_text("red");
  label->append("kite");
  label->set_deadline(500);
  expect_text("redkite");
  label->shorten(0);
  expect_text("");
  label->assign(std::string(300, 'x'));
  expect_text(std::string(300, 'x'));
}

}  // namespace
}  // namespace rk
