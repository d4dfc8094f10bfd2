// The centroids of a t-digest, and what can be told from them. A centroid stands for neighbouring
// observations, which are taken to lie evenly around its mean; one of weight 1 is an exact observation.
#pragma once

#include <span>
#include <vector>

namespace rk {

struct Centroid {
  double mean;
  double weight;
};

// Joins neighbours in sorted centroids as far as the compression allows: most in the middle, and never the
// first or the last. Doing it again joins no more.
void join_neighbours(std::vector<Centroid>& centroids, double total_weight, double compression);

// There is at least one centroid, and they are sorted.
struct Summary {
  double quantile(double fraction) const;
  // Observations that equal the value count half.
  double fraction_below(double value) const;
  double trimmed_mean(double low_fraction, double high_fraction) const;

  std::span<const Centroid> centroids;
  double weight;
  double min;
  double max;
};

}  // namespace rk
