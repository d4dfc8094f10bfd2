#include "types/time_series/series.hpp"

#include <algorithm>

namespace rk::series {
namespace {

// The index has a node with the key and a copy of the labels, and another node for each label.
size_t bytes_in_label_index(const Labels& labels) {
  constexpr size_t kBytesPerSeries = 96;
  constexpr size_t kBytesPerLabel = 48;
  return labels.empty() ? 0 : kBytesPerSeries + labels.memory_bytes() + labels.size() * kBytesPerLabel;
}

}  // namespace

size_t Series::memory_bytes() const {
  const size_t link_bytes = links ? sizeof(Links) + links->rules.capacity() * sizeof(Rule) : 0;
  return sizeof *this + chunks_.capacity() * sizeof(Shared<Chunk>) + chunk_memory_bytes_ +
         labels_.memory_bytes() + bytes_in_label_index(labels_) + link_bytes;
}

std::unique_ptr<Box> Series::clone() const {
  auto copy = std::make_unique<Series>(options);
  copy->labels_ = labels_;
  for (const auto& chunk : chunks_) copy->append_chunk(chunk);
  return copy;
}

bool Series::release_some() {
  constexpr size_t kChunksAtOnce = 1024;
  chunks_.resize(chunks_.size() - std::min(chunks_.size(), kChunksAtOnce));
  return chunks_.empty();
}

void Series::compact(Relocator& relocator) {
  relocate(relocator, chunks_);
  relocator.for_each(chunks_.size(), [&](size_t index) {
    Shared<Chunk>& chunk = chunks_[index];
    if (chunk->is_shared()) return;
    chunk_memory_bytes_ -= chunk->memory_bytes();
    if (relocator.wants(&*chunk, sizeof(Chunk))) chunk = Shared<Chunk>::make(*chunk);
    chunk.change().compact(relocator);
    chunk_memory_bytes_ += chunk->memory_bytes();
  });
}

size_t Series::kept_count() const {
  const Time earliest = earliest_kept();
  if (earliest == 0) return sample_count_;
  const size_t partly_kept = chunk_reaching(earliest);
  Samples past;
  chunks_[partly_kept]->read(0, earliest - 1, past);
  size_t count = sample_count_ - past.size();
  for (size_t i = 0; i < partly_kept; ++i) count -= chunks_[i]->size();
  return count;
}

size_t Series::chunk_reaching(Time time) const {
  const auto ends_before = [time](const Shared<Chunk>& chunk) { return chunk->last().time < time; };
  return std::partition_point(chunks_.begin(), chunks_.end(), ends_before) - chunks_.begin();
}

void Series::read(Time from, Time to, Samples& out) const {
  for (size_t i = chunk_reaching(from); i < chunks_.size() && chunks_[i]->first().time <= to; ++i)
    chunks_[i]->read(from, to, out);
}

std::optional<Sample> Series::last_before(Time time) const {
  const size_t index = chunk_reaching(time);
  std::optional<Sample> found;
  if (index < chunks_.size() && chunks_[index]->first().time < time) {
    Samples earlier;
    chunks_[index]->read(0, time - 1, earlier);
    found = earlier.back();
  } else if (index > 0) {
    found = chunks_[index - 1]->last();
  }
  return found && found->time >= earliest_kept() ? found : std::nullopt;
}

std::optional<Sample> Series::first_from(Time time) const {
  const size_t index = chunk_reaching(time);
  if (index == chunks_.size()) return std::nullopt;
  if (chunks_[index]->first().time >= time) return chunks_[index]->first();
  Samples later;
  chunks_[index]->read(time, kLatest, later);
  return later.front();
}

void Series::append(Sample sample) {
  if (!empty()) {
    chunk_memory_bytes_ -= chunks_.back()->memory_bytes();
    Chunk& chunk = chunks_.back().change();
    const bool fits = chunk.append(sample, options.chunk_bytes);
    if (!fits) chunk.shrink();
    chunk_memory_bytes_ += chunk.memory_bytes();
    if (fits) {
      ++sample_count_;
      return;
    }
    erase_chunks(0, chunk_reaching(earliest_kept()));
  }
  append_chunk(Shared<Chunk>::make(options.encoding, sample));
}

void Series::put(Sample sample) {
  if (empty() || sample.time > last().time) return append(sample);
  if (sample.time == last().time) {
    chunk_memory_bytes_ -= chunks_.back()->memory_bytes();
    chunks_.back().change().replace_last(sample.value);
    chunk_memory_bytes_ += chunks_.back()->memory_bytes();
    return;
  }
  replace(chunk_reaching(sample.time), sample.time, sample.time, {&sample, 1});
}

size_t Series::erase(Time from, Time to) {
  const size_t count_before = sample_count_;
  size_t index = chunk_reaching(from);
  while (from <= to && index < chunks_.size() && chunks_[index]->first().time <= to) {
    const Chunk& chunk = *chunks_[index];
    if (chunk.first().time >= from && chunk.last().time <= to) {
      erase_chunks(index, chunk_reaching(to + 1));
      continue;
    }
    const Time end = chunk.last().time + 1;
    replace(index, from, to, {});
    index = chunk_reaching(end);
  }
  return count_before - sample_count_;
}

void Series::append_chunk(Shared<Chunk> chunk) { insert_chunk(chunks_.size(), std::move(chunk)); }

void Series::insert_chunk(size_t index, Shared<Chunk> chunk) {
  sample_count_ += chunk->size();
  chunk_memory_bytes_ += chunk->memory_bytes();
  chunks_.insert(chunks_.begin() + static_cast<ptrdiff_t>(index), std::move(chunk));
}

void Series::erase_chunks(size_t first, size_t end) {
  for (size_t i = first; i < end; ++i) {
    sample_count_ -= chunks_[i]->size();
    chunk_memory_bytes_ -= chunks_[i]->memory_bytes();
  }
  chunks_.erase(chunks_.begin() + static_cast<ptrdiff_t>(first),
                chunks_.begin() + static_cast<ptrdiff_t>(end));
}

void Series::replace(size_t index, Time from, Time to, std::span<const Sample> fresh) {
  Shared<Chunk>& chunk = chunks_[index];
  sample_count_ -= chunk->size();
  chunk_memory_bytes_ -= chunk->memory_bytes();
  Samples samples;
  if (options.encoding == Encoding::kCompressed && chunk->first().time < from) {
    chunk.change().replace(from, to, fresh);
    // Room for a few more late samples may stay.
    if (chunk->memory_bytes() > sizeof(Chunk) + chunk->used_bytes() * 5 / 4) chunk.change().shrink();
  } else {
    if (from > 0) chunk->read(0, from - 1, samples);
    samples.insert(samples.end(), fresh.begin(), fresh.end());
    chunk->read(to + 1, kLatest, samples);
    chunk = Chunk::of(options.encoding, samples);
  }
  // Some slack, so that a few late samples do not split every full chunk.
  Shared<Chunk> second_half;
  if (chunk->used_bytes() > options.chunk_bytes + options.chunk_bytes / 5) {
    samples.clear();
    chunk->read(0, kLatest, samples);
    second_half = Chunk::of(options.encoding, std::span(samples).subspan(samples.size() / 2));
    chunk = Chunk::of(options.encoding, std::span(samples).first(samples.size() / 2));
  }
  sample_count_ += chunk->size();
  chunk_memory_bytes_ += chunk->memory_bytes();
  if (second_half) insert_chunk(index + 1, std::move(second_half));
}

}  // namespace rk::series
