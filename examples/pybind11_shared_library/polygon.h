#pragma once

#include <utility>
#include <vector>

class Polygon {
 public:
  void Add(double x, double y);
  double Area() const;

 private:
  std::vector<std::pair<double, double>> corners_;
};
