#include "features/search/query/profile.hpp"

#include "features/search/report.hpp"

namespace rk::search {
namespace {

double ms_of(int64_t ns) { return static_cast<double>(ns) / 1e6; }

}  // namespace

class Profile::Watcher final : public Matcher {
 public:
  Watcher(std::unique_ptr<Matcher> inner, Watched& watched, const Clock& clock)
      : inner_(std::move(inner)), watched_(watched), clock_(clock) {}

  size_t estimate() const override { return inner_->estimate(); }

  DocId seek(DocId target) override {
    const int64_t start_ns = clock_.steady_ns();
    const DocId doc = inner_->seek(target);
    watched_.calls += doc != kNoDoc ? 1 : 0;
    watched_.duration_ns += clock_.steady_ns() - start_ns;
    return doc;
  }

  bool matches(DocId doc) override {
    const int64_t start_ns = clock_.steady_ns();
    const bool is_match = inner_->matches(doc);
    ++watched_.calls;
    watched_.duration_ns += clock_.steady_ns() - start_ns;
    return is_match;
  }

  double score(const Scoring& scoring, Explanations why) override { return inner_->score(scoring, why); }
  void add_positions(Positions& positions) override { inner_->add_positions(positions); }
  void add_terms(std::vector<std::string>& terms) override { inner_->add_terms(terms); }
  uint32_t distance() override { return inner_->distance(); }

 private:
  std::unique_ptr<Matcher> inner_;
  Watched& watched_;
  const Clock& clock_;
};

Profile::Profile(const Clock& clock, Detail detail)
    : clock_(clock), detail_(detail), started_at_ns_(clock.steady_ns()), lap_start_ns_(started_at_ns_) {}

std::unique_ptr<Matcher> Profile::watch(std::unique_ptr<Matcher> matcher, Label label, size_t first_part) {
  Watched& watched = add_watched(std::move(label), matcher->estimate(), first_part);
  return std::make_unique<Watcher>(std::move(matcher), watched, clock_);
}

void Profile::add_finished(Label label, size_t match_count, size_t first_part) {
  Watched& watched = add_watched(std::move(label), match_count, first_part);
  watched.calls = match_count;
  watched.duration_ns = clock_.steady_ns() - lap_start_ns_;
}

Profile::Watched& Profile::add_watched(Label label, size_t estimate, size_t first_part) {
  Watched& watched =
      watched_.emplace_back(Watched{std::move(label), estimate, {roots_.begin() + first_part, roots_.end()}});
  roots_.resize(first_part);
  roots_.push_back(&watched);
  return watched;
}

int64_t Profile::lap_ns() {
  const int64_t start_ns = std::exchange(lap_start_ns_, clock_.steady_ns());
  return lap_start_ns_ - start_ns;
}

void Profile::end_parsing() { parsing_ns_ += lap_ns(); }

void Profile::add_step(std::string_view name, size_t rows) {
  steps_.push_back({std::string(name), rows, lap_ns()});
}

void Profile::reply_watched(Reply& reply, const Watched& watched) const {
  const Label& label = watched.label;
  Report report(reply);
  report.status("Type", label.type);
  if (!label.query_type.empty()) report.status("Query type", label.query_type);
  if (!label.term.empty()) report.name("Term").bulk(label.term);
  report.add("Time", ms_of(watched.duration_ns));
  report.add("Number of reading operations", watched.calls);
  if (watched.parts.empty()) {
    if (!label.term.empty()) report.add("Estimated number of matches", watched.estimate);
  } else if (label.type != "UNION" && label.type != "INTERSECT") {
    reply_watched(report.name("Child iterator"), *watched.parts[0]);
  } else if (detail_ == Detail::kLimited && label.type == "UNION" && label.query_type != "UNION") {
    report.status("Child iterators",
                  fmt::format("The number of iterators in the union is {}", watched.parts.size()));
  } else {
    report.name("Child iterators").array(watched.parts.size());
    for (const Watched* part : watched.parts) reply_watched(reply, *part);
  }
}

void Profile::begin_reply(Reply& reply) {
  has_begun_reply_ = true;
  if (reply.speaks_resp3()) {
    reply.map(2);
    reply.simple("Results");
  } else {
    reply.array(2);
  }
}

void Profile::end_reply(Reply& reply) const {
  if (!has_begun_reply_) return;
  if (reply.speaks_resp3()) reply.simple("Profile");
  Report report(reply);
  report.name("Shards").array(1);
  reply_shard(reply);
  report.name("Coordinator").map(0);
}

void Profile::reply_shard(Reply& reply) const {
  Report report(reply);
  report.add("Total profile time", ms_of(clock_.steady_ns() - started_at_ns_));
  report.add("Parsing time", ms_of(parsing_ns_));
  report.statuses("Warning", warnings_.empty() ? std::vector<std::string>{"None"} : warnings_);
  if (!roots_.empty()) reply_watched(report.name("Iterators profile"), *roots_.back());
  report.name("Result processors profile").array(steps_.size());
  for (const Step& step : steps_) {
    Report row(reply);
    row.status("Type", step.name);
    row.add("Time", ms_of(step.duration_ns));
    row.add("Results processed", step.rows);
  }
}

}  // namespace rk::search
