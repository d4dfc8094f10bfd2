// One value for each of some documents. It is kept in pages, so it grows without a pause and shrinks as
// documents go.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "features/search/index/doc_id.hpp"
#include "redkite/base/check.hpp"

namespace rk::search {

template <class T>
class Column {
 public:
  size_t size() const { return size_; }
  size_t memory_bytes() const { return page_count_ * sizeof(Page) + pages_.capacity() * sizeof(pages_[0]); }

  const T* find(DocId doc) const {
    const Page* page = doc / kPageSize < pages_.size() ? pages_[doc / kPageSize].get() : nullptr;
    return page != nullptr && page->has(doc % kPageSize) ? &page->values[doc % kPageSize] : nullptr;
  }
  bool contains(DocId doc) const { return find(doc) != nullptr; }
  const T& operator[](DocId doc) const {
    RK_DCHECK(contains(doc));
    return pages_[doc / kPageSize]->values[doc % kPageSize];
  }
  // The first document from this one on that has a value, or kNoDoc.
  DocId next(DocId from) const {
    for (size_t at = from; at / kPageSize < pages_.size();) {
      const Page* page = pages_[at / kPageSize].get();
      const uint64_t later = page == nullptr ? 0 : page->present[at % kPageSize / 64] >> at % 64;
      if (later != 0) return at + std::countr_zero(later);
      at = (at | (page == nullptr ? kPageSize - 1 : 63)) + 1;
    }
    return kNoDoc;
  }

  // Adds a default value if there is none.
  T& change(DocId doc) {
    if (doc / kPageSize >= pages_.size()) pages_.resize(doc / kPageSize + 1);
    std::unique_ptr<Page>& page = pages_[doc / kPageSize];
    if (page == nullptr) {
      page = std::make_unique<Page>();
      ++page_count_;
    }
    if (!page->has(doc % kPageSize)) {
      page->flip(doc % kPageSize);
      ++size_;
    }
    return page->values[doc % kPageSize];
  }

  // Does nothing if there is no value.
  void erase(DocId doc) {
    if (!contains(doc)) return;
    std::unique_ptr<Page>& page = pages_[doc / kPageSize];
    T discarded{};
    std::swap(page->values[doc % kPageSize], discarded);
    page->flip(doc % kPageSize);
    --size_;
    if (page->present != Bits{}) return;
    page.reset();
    --page_count_;
  }

  // Frees a few pages, and says whether all are gone. Only destruction may follow.
  bool release_some() {
    pages_.resize(pages_.size() - std::min<size_t>(pages_.size(), 16));
    return pages_.empty();
  }

 private:
  static constexpr size_t kPageSize = 256;
  using Bits = std::array<uint64_t, kPageSize / 64>;

  struct Page {
    bool has(size_t slot) const { return (present[slot / 64] >> slot % 64 & 1) != 0; }
    void flip(size_t slot) { present[slot / 64] ^= uint64_t{1} << slot % 64; }

    Bits present{};
    std::array<T, kPageSize> values{};
  };

  std::vector<std::unique_ptr<Page>> pages_;
  size_t size_ = 0;
  size_t page_count_ = 0;
};

struct Present {};
using DocSet = Column<Present>;

}  // namespace rk::search
