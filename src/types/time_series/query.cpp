#include "types/time_series/query.hpp"

#include <algorithm>

namespace rk::series {
namespace {

// Gives the samples that pass the filters, a chunk at a time and in the query's direction.
class Scan {
 public:
  Scan(const Query& query, const Series& series, std::optional<Sample> latest)
      : query_(query), series_(series), from_(std::max(query.from, series.earliest_kept())), to_(query.to) {
    if (query.only_times) {
      from_ = std::max(from_, query.only_times->front());
      to_ = std::min(to_, query.only_times->back());
    }
    if (from_ > to_) return;
    if (latest && latest->time >= from_ && latest->time <= to_) latest_ = latest;
    first_ = series.chunk_reaching(from_);
    end_ = std::min(series.chunk_reaching(to_) + 1, series.chunks().size());
  }

  // Returns false at the end.
  bool append_some(Samples& out) {
    const auto old_size = std::ssize(out);
    const bool is_reverse = query_.direction == Direction::kReverse;
    if (latest_ && (is_reverse || first_ == end_)) {
      out.push_back(*latest_);
      latest_.reset();
    } else if (first_ < end_) {
      const Chunk& chunk = *series_.chunks()[is_reverse ? --end_ : first_++];
      if (out.empty()) out.reserve(chunk.size());
      chunk.read(from_, to_, out);
    } else {
      return false;
    }
    if (query_.only_values || query_.only_times)
      out.erase(std::remove_if(out.begin() + old_size, out.end(),
                               [this](Sample sample) { return !passes(sample); }),
                out.end());
    if (is_reverse) std::reverse(out.begin() + old_size, out.end());
    return true;
  }

 private:
  bool passes(Sample sample) const {
    const auto& values = query_.only_values;
    return (!values || (sample.value >= values->first && sample.value <= values->second)) &&
           (!query_.only_times || std::ranges::binary_search(*query_.only_times, sample.time));
  }

  const Query& query_;
  const Series& series_;
  Time from_;
  Time to_;
  std::optional<Sample> latest_;
  size_t first_ = 0;
  size_t end_ = 0;
};

// Turns samples into a row for each bucket. "Before" and "after" are meant in the query's direction.
class Aggregation {
 public:
  Aggregation(Query& query, const Series& series, Samples& rows)
      : query_(query),
        series_(series),
        rows_(rows),
        is_reverse_(query.direction == Direction::kReverse),
        weighs_time_(std::ranges::count(query.aggregators, Aggregator::kTwa) > 0),
        from_(std::max(query.from, series.earliest_kept())) {
    if (weighs_time_) previous_ = is_reverse_ ? above(query.to) : below(from_);
  }

  bool is_done() const { return is_refused_ || rows_.size() / query_.row_width() >= query_.most_rows; }
  bool is_refused() const { return is_refused_; }

  void add(std::span<const Sample> samples) {
    while (!samples.empty()) {
      if (!is_inside(samples.front().time)) {
        move_on(samples.front());
        if (is_done()) return;
      }
      Summary summary = summary_;  // A local one stays in registers.
      size_t count = 0;
      for (; count < samples.size() && is_inside(samples[count].time); ++count)
        summary.add(samples[count].value);
      summary_ = summary;
      if (weighs_time_) {
        for (const Sample sample : samples.first(count)) summary_.add_point(sample);
      }
      previous_ = samples[count - 1];
      samples = samples.subspan(count);
    }
  }

  void finish() {
    if (from_ > query_.to) return;
    const auto next = !weighs_time_ ? std::nullopt : is_reverse_ ? below(from_) : above(query_.to);
    close(next);
    if (weighs_time_ && previous_ && next) fill(index_of(is_reverse_ ? from_ : query_.to) + step());
  }

 private:
  bool is_inside(Time time) const { return time - start_ < length_; }
  // Buckets are numbered from the one that holds time 0. Numbers wrap around at either end.
  uint64_t index_of(Time time) const {
    return (time + query_.buckets.offset_of(0)) / query_.buckets.duration;
  }
  uint64_t step() const { return is_reverse_ ? UINT64_MAX : 1; }
  Time low_edge() const { return std::max(start_, from_); }
  Time high_edge() const { return std::min(start_ + length_, query_.to); }
  std::optional<Sample> above(Time time) const { return series_.first_from(time + 1); }
  std::optional<Sample> below(Time time) const { return series_.last_before(time); }

  void open(Time time) {
    start_ = query_.buckets.start_of(time);
    length_ = query_.buckets.end_of(time) - start_;
    summary_ = {};
  }

  void move_on(Sample next) {
    close(next);
    if (query_.wants_empty && weighs_time_ && previous_) note_gap(*previous_, next);
    if (query_.wants_empty && (length_ > 0 || previous_)) fill(index_of(next.time));
    open(next.time);
    if (weighs_time_ && previous_)
      summary_.add_edge(*previous_, next, is_reverse_ ? high_edge() : low_edge());
  }

  void close(std::optional<Sample> next) {
    if (length_ == 0) return;
    if (weighs_time_ && next && previous_)
      summary_.add_edge(*previous_, *next, is_reverse_ ? low_edge() : high_edge());
    if (summary_.count > 0) carried_ = summary_.last;
    const auto has_input = [this](Aggregator aggregator) { return summary_.has_input_for(aggregator); };
    if (query_.wants_empty || std::ranges::any_of(query_.aggregators, has_input)) add_row();
  }

  // Adds rows for the empty buckets up to this one.
  void fill(uint64_t end_index) {
    if (!query_.wants_empty) return;
    uint64_t index = length_ > 0 ? index_of(start_) + step() : index_of(is_reverse_ ? query_.to : from_);
    const size_t rows_left = query_.most_rows - std::min(query_.most_rows, rows_.size() / query_.row_width());
    const size_t count = std::min((end_index - index) * step(), rows_left);
    is_refused_ = count > query_.empty_values_left / query_.row_width();
    if (is_refused_) return;
    query_.empty_values_left -= count * query_.row_width();
    for (size_t i = 0; i < count; ++i, index += step()) {
      open(index == 0 ? 0 : index * query_.buckets.duration - query_.buckets.offset_of(0));
      add_row();
    }
  }

  void add_row() {
    const Time time = std::min(start_ + query_.time_in_bucket, kLatest);
    for (const Aggregator aggregator : query_.aggregators) {
      double value = summary_.result(aggregator);
      if (summary_.count == 0 && aggregator == Aggregator::kLast) value = carried_;
      if (summary_.count == 0 && aggregator == Aggregator::kTwa) value = average_across_gap();
      rows_.push_back({time, value});
    }
  }

  std::optional<Sample> first_number(const Query& range) const {
    Scan scan(range, series_, std::nullopt);
    for (Samples batch; scan.append_some(batch); batch.clear()) {
      const auto found = std::ranges::find_if(batch, [](Sample sample) { return !std::isnan(sample.value); });
      if (found != batch.end()) return *found;
    }
    return std::nullopt;
  }

  // Spares `average_across_gap` its search, if these are numbers and neighbours in the series.
  void note_gap(Sample earlier, Sample later) {
    if (is_reverse_) std::swap(earlier, later);
    const bool are_neighbours =
        !query_.only_values && !query_.only_times && later.time <= series_.last().time;
    if (are_neighbours && !std::isnan(earlier.value) && !std::isnan(later.value))
      gap_.emplace(earlier, later);
  }

  // For a bucket without numbers: the average of the line between the nearest ones.
  double average_across_gap() {
    if (!gap_ || start_ <= gap_->first.time || start_ > gap_->second.time) {
      gap_.emplace(
          first_number({.direction = Direction::kReverse, .to = low_edge()}).value_or(Sample{0, NAN}),
          first_number({.from = low_edge()}).value_or(Sample{kLatest, NAN}));
    }
    return (interpolate(gap_->first, gap_->second, low_edge()) +
            interpolate(gap_->first, gap_->second, high_edge())) /
           2;
  }

  Query& query_;
  const Series& series_;
  Samples& rows_;
  const bool is_reverse_;
  const bool weighs_time_;
  const Time from_;
  bool is_refused_ = false;
  Time start_ = 0;
  Time length_ = 0;  // Zero until the first bucket.
  Summary summary_;
  std::optional<Sample> previous_;
  double carried_ = NAN;
  std::optional<std::pair<Sample, Sample>> gap_;
};

}  // namespace

Status run(Query& query, const Series& series, std::optional<Sample> latest, Samples& rows) {
  static constexpr Error kTooManyBuckets{
      "ERR TSDB: too many empty buckets: use COUNT or a longer bucketDuration"};
  rows.clear();
  Scan scan(query, series, latest);
  if (query.aggregators.empty()) {
    while (rows.size() < query.most_rows && scan.append_some(rows)) {
    }
  } else {
    Aggregation aggregation(query, series, rows);
    Samples batch;
    batch.reserve(std::min<size_t>(series.size(), 4096));
    for (; !aggregation.is_done() && scan.append_some(batch); batch.clear()) aggregation.add(batch);
    if (!aggregation.is_done()) aggregation.finish();
    if (aggregation.is_refused()) return kTooManyBuckets;
  }
  rows.resize(std::min(rows.size() / query.row_width(), query.most_rows) * query.row_width());
  return kOk;
}

}  // namespace rk::series
