#include "tools/output/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"
#include "tools/commands/result.hpp"
#include "tools/output/page.css.hpp"
#include "tools/output/schedule_key.html.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

std::string Markup(const Json& text) { return EscapeMarkup(text.get<std::string>()); }

// One box for each launch, top to bottom, with arcs in the margin for the tensors that skip launches.
std::string GraphPicture(const Json& launches) {
  constexpr size_t kPitch = 52, kHeight = 40, kMargin = 90;
  double most_flops = 1;
  for (const Json& launch : launches) most_flops = std::max(most_flops, launch.value("flops", 0.0));

  std::string body;
  for (size_t i = 0; i < launches.size(); ++i) {
    const Json& launch = launches[i];
    const size_t y = i * kPitch + 1;
    for (const size_t source : launch["after"].get<std::vector<size_t>>()) {
      const size_t from = source * kPitch + 1, bulge = kMargin - std::min(kMargin, 15 + 10 * (i - source));
      body += source + 1 == i
                  ? fmt::format("<path class='edge' d='M{} {}V{}'/>", kMargin + 24, from + kHeight, y)
                  : fmt::format("<path class='edge' d='M{0} {1}C{2} {1} {2} {3} {0} {3}'/>", kMargin,
                                from + kHeight - 8, bulge, y + 8);
    }
    const double flops = launch["flops"];
    body += fmt::format(
        "<a href='#{kernel}'><g transform='translate({x} {y})'><title>{all}</title>"
        "<rect class='launch' width='1000' height='{height}' rx='5'/><rect class='work' y='37' "
        "width='{work:.1f}' height='3'/>"
        "<text x='10' y='16'><tspan font-weight='bold'>{index}</tspan> {layers}</text>"
        "<text x='990' y='16' text-anchor='end'>{results}</text>"
        "<text class='note' x='10' y='32'>{schedule}</text>"
        "<text class='note' x='990' y='32' text-anchor='end'>{mflop} MFLOP, {bytes}</text></g></a>\n",
        fmt::arg("kernel", Markup(launch["kernel"])), fmt::arg("x", kMargin), fmt::arg("y", y),
        fmt::arg("all", EscapeMarkup(DescribeLayers(launch, SIZE_MAX))), fmt::arg("height", kHeight),
        fmt::arg("work", 1000 * flops / most_flops), fmt::arg("index", i),
        fmt::arg("layers", EscapeMarkup(DescribeLayers(launch, 100))),
        fmt::arg("results", DescribeResults(launch)), fmt::arg("schedule", Markup(launch["schedule"])),
        fmt::arg("mflop", FormatNumber(flops / 1e6)), fmt::arg("bytes", FormatBytes(launch["bytes"])));
  }
  return fmt::format("<svg viewBox='0 0 1100 {}'>\n{}</svg>\n", launches.size() * kPitch, body);
}

std::string NameOfTensor(const Json& tensor) {
  const std::string layer = tensor.value("layer", "");
  return layer.empty() ? "scratch" : EscapeMarkup(layer);
}

std::string TypeOfTensor(const Json& tensor) {
  return fmt::format("{} {}", EscapeMarkup(tensor.value("type", "")),
                     Describe(tensor.value("shape", Shape())));
}

std::string ArenaTable(const Json& subgraph, size_t first_launch) {
  if (subgraph["arena"].empty()) return "";
  std::string rows = "<tr><th>Result of<th>As stored<th>Size<th>Offset<th>Launches\n";
  for (const Json& tensor : subgraph["arena"]) {
    rows += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}<td>{} to {}\n", NameOfTensor(tensor),
                        TypeOfTensor(tensor), FormatBytes(tensor["bytes"]), tensor["offset"].dump(),
                        first_launch + tensor["first"].get<size_t>(),
                        first_launch + tensor["last"].get<size_t>());
  }
  return fmt::format("<details><summary>{} tensors</summary><table>\n{}</table></details>\n",
                     subgraph["arena"].size(), rows);
}

// Launches go from left to right, and addresses from the bottom up. `first_launch` is the subgraph's first.
std::string ArenaPicture(const Json& subgraph, size_t first_launch) {
  constexpr double kLeft = 90, kWidth = 1000, kTop = 10, kHeight = 300;
  const size_t launches = subgraph["run"].size();
  double size = 0;
  for (const Json& tensor : subgraph["arena"])
    size = std::max(size, tensor.value("offset", 0.0) + tensor.value("bytes", 0.0));
  if (size == 0) return "<p>No tensor passes between these launches.</p>\n";
  const auto x_of = [&](double launch) { return kLeft + kWidth * launch / launches; };
  const auto y_of = [&](double offset) { return kTop + kHeight * (1 - offset / size); };

  std::string body;
  for (const double offset : {0.0, size / 2, size}) {
    body += fmt::format(
        "<path class='rule' d='M{0} {1}h{2}'/><text x='{0}' y='{1}' dx='-6' dy='4' "
        "text-anchor='end'>{3}</text>\n",
        kLeft, y_of(offset), kWidth, FormatBytes(offset));
  }
  for (size_t launch = 0; launch < launches; launch += 1 + launches / 25) {
    body += fmt::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{}</text>\n", x_of(launch + 0.5),
                        y_of(0) + 16, first_launch + launch);
  }
  for (const Json& tensor : subgraph["arena"]) {
    const size_t first = tensor["first"], last = tensor["last"];
    const double offset = tensor["offset"], bytes = tensor["bytes"];
    const double width = x_of(last + 1) - x_of(first), height = kHeight * bytes / size;
    body += fmt::format(
        "<rect class='tensor' x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='hsl({} 55% 58%)'>"
        "<title>{}: {}, {}, launches {} to {}</title></rect>\n",
        x_of(first), y_of(offset + bytes), width, std::max(1.0, height), first * 47 % 360,
        NameOfTensor(tensor), TypeOfTensor(tensor), FormatBytes(bytes), first_launch + first,
        first_launch + last);
    if (width < 40 || height < 16) continue;
    // An inner picture clips the name to its box.
    body += fmt::format(
        "<svg x='{:.1f}' y='{:.1f}' width='{:.1f}' height='16' class='name'><text x='3' "
        "y='12'>{}</text></svg>\n",
        x_of(first), y_of(offset + bytes), width, NameOfTensor(tensor));
  }
  return fmt::format("<svg viewBox='0 0 1100 335'>\n{}</svg>\n", body);
}

}  // namespace

std::string ExplanationPage(const std::string& model, const std::vector<Tensor>& inputs,
                            const Json& explanation, const Json& report, const std::string& summary) {
  std::string page = fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n<meta name='viewport' "
      "content='width=device-width'>\n"
      "<title>{0}</title>\n<style>\n{1}</style>\n<h1>{0}</h1>\n<p>{2}</p>\n",
      EscapeMarkup(model), kPage, EscapeMarkup(summary));
  for (const Tensor& input : inputs)
    page += fmt::format("<p>Input <b>{}</b>: {}</p>\n", EscapeMarkup(input.name), Describe(input));

  if (!explanation["declined"].empty()) {
    page += "<h2>Declined layers</h2>\n<ul>\n";
    for (const Json& layer : explanation["declined"]) {
      page += fmt::format("<li><b>{}</b>: {}</li>\n", Markup(layer["type"]), Markup(layer["reason"]));
    }
    page += "</ul>\n";
  }

  page +=
      "<h2>The arena over time</h2>\n<p>Each box is a tensor, named after the layer that computes it. It "
      "spans the launches that it lives through, and its "
      "bytes.</p>\n";
  size_t first_launch = 0;
  for (const Json& subgraph : report["subgraphs"]) {
    page += ArenaPicture(subgraph, first_launch) + ArenaTable(subgraph, first_launch);
    first_launch += subgraph["run"].size();
  }

  page +=
      "<h2>The fused graph</h2>\n<p>Each box is a launch, and leads to its source. Its bar shows its "
      "arithmetic, and on the right are the shapes that it stores.</p>\n";
  page += GraphPicture(explanation["kernels"]);

  page += kScheduleKey;
  page += "<h2>Kernels</h2>\n";
  Json sources = Json::object();
  for (const Json& subgraph : report["subgraphs"]) sources.update(subgraph["kernels"]);
  for (const auto& [name, source] : sources.items()) {
    page += fmt::format("<details><summary>{0}</summary><pre id='{0}'>", EscapeMarkup(name));
    for (const std::string_view line : Split(source.get_ref<const std::string&>(), '\n'))
      page += EscapeMarkup(line) + "\n";
    page += "</pre></details>\n";
  }
  return page + "</html>\n";
}

}  // namespace clfuse::tools
