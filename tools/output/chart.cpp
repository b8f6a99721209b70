#include "tools/output/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "tools/output/text.hpp"

namespace clfuse::tools {

std::string BarChart(const std::string& title, const std::vector<Bar>& bars) {
  constexpr int kLeft = 200, kLongest = 420, kRow = 22;
  constexpr const char* kColours[] = {"#1f6feb", "#9aa4af", "#d9a441", "#7fb685"};

  std::string body;
  int y = 56;
  for (auto first = bars.begin(); first != bars.end(); y += 8) {
    const auto end =
        std::find_if(first, bars.end(), [&](const Bar& bar) { return bar.model != first->model; });
    const std::span group(std::exchange(first, end), end);
    const double longest = std::ranges::max(group, {}, &Bar::milliseconds).milliseconds;
    body += fmt::format("<text x='16' y='{}' font-weight='bold'>{}</text>\n", y + 15,
                        EscapeMarkup(group[0].model));
    y += kRow;
    for (size_t i = 0; i < group.size(); ++i, y += kRow) {
      const double time = group[i].milliseconds, width = std::max(1.0, kLongest * time / longest);
      const std::string ratio =
          i == 0 ? "" : fmt::format(" ({}×)", FormatNumber(time / group[0].milliseconds));
      body += fmt::format(
          "<text x='{}' y='{}' text-anchor='end'>{}</text><rect x='{}' y='{}' width='{:.1f}' height='17' "
          "rx='2' fill='{}'/><text x='{:.1f}' y='{}'>{} ms{}</text>\n",
          kLeft - 8, y + 13, EscapeMarkup(group[i].backend), kLeft, y, width,
          kColours[i % std::size(kColours)], kLeft + width + 6, y + 13, FormatNumber(time), ratio);
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{0}' viewBox='0 0 760 {0}' "
      "font-family='sans-serif' font-size='13' fill='#1f2328'>\n"
      "<rect width='100%' height='100%' rx='6' fill='#fff'/>\n"
      "<text x='16' y='26' font-size='16' font-weight='bold'>{1}</text>\n"
      "<text x='16' y='45' fill='#59636e'>Median time of one inference; shorter is better. Each model has "
      "its own scale.</text>\n{2}</svg>\n",
      y + 6, EscapeMarkup(title), body);
}

}  // namespace clfuse::tools
