#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fw {

// A picture on white, in pixels from the top left, that SVG and PNG are both made from.
struct Drawing {
  using Rgb = std::uint32_t;
  struct Position {
    double x, y;
  };
  struct Shape {
    std::vector<Position> points;
    Rgb colour;
    double stroke = 0;  // Its width. 0 fills the shape.
    bool is_dashed = false;
  };
  enum class Anchor { kStart, kMiddle, kEnd };
  struct Text {
    Position at;  // On the baseline.
    std::string text;
    double size;
    Rgb colour;
    Anchor anchor = Anchor::kStart;
  };

  double width = 0, height = 0;
  std::string title;
  std::vector<Shape> shapes;
  std::vector<Text> texts;

  void add_box(double x, double y, double across, double down, Rgb colour) {
    shapes.push_back({{{x, y}, {x + across, y}, {x + across, y + down}, {x, y + down}}, colour});
  }
};

std::string to_svg(const Drawing& drawing);
// Not every build can.
bool can_draw_png();
// At twice the size.
std::string to_png(const Drawing& drawing);
// In the font of the PNG, which is among the widest that an SVG may meet.
double text_width(std::string_view text, double size);

}  // namespace fw
