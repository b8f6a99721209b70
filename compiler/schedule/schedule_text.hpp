#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/schedule/chooser.hpp"

namespace clfuse {

// One line without tabs, for reports and tuning files.
std::string Describe(const Candidate& candidate);

// Reads what Describe writes, in this release or an earlier one.
std::optional<Candidate> ParseCandidate(std::string_view text);

}  // namespace clfuse
