#include "polygon.h"

#include <cmath>

void Polygon::Add(double x, double y) { corners_.emplace_back(x, y); }

double Polygon::Area() const {
  double twice = 0;
  for (std::size_t i = 0; i < corners_.size(); ++i) {
    const auto& [x, y] = corners_[i];
    const auto& [next_x, next_y] = corners_[(i + 1) % corners_.size()];
    twice += x * next_y - next_x * y;
  }
  return std::abs(twice) / 2;
}
