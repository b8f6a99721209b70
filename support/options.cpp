#include "support/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

constexpr std::string_view kVariablePrefix = "clfuse_";
// Not options, and not mistakes: they are for the build scripts, the command, applications that look for
// the plugin, and for options of Arm NN that have no effect. Those of the tests start with CLFUSE_TEST_.
constexpr std::string_view kOtherVariables =
    "CLFUSE_PRESET CLFUSE_PYTHON CLFUSE_PLUGIN_DIR CLFUSE_BESIDE_DIR CLFUSE_MLGO_TUNING_FILE_PATH "
    "CLFUSE_MEMORY_OPTIMIZER_STRATEGY CLFUSE_REQUIRE_FEATURES_IN_TESTS";

bool IsOneOf(std::string_view words, std::string_view word) {
  return std::ranges::count(Split(words, ' '), word) > 0;
}

// The place of the only one of `words` that begins as typed, as "warning" does for "WARN". Those that extend
// an earlier match, as "mali-valhall" does "mali", do not count.
std::optional<size_t> MatchWord(const std::vector<std::string_view>& words, std::string_view typed) {
  const std::string start = ToLower(Trim(typed));
  const auto matches = [&](std::string_view word) { return word.starts_with(start); };
  const auto first = std::ranges::find_if(words, matches);
  const auto rivals = [&](std::string_view word) { return matches(word) && !word.starts_with(*first); };
  if (first == words.end() || std::ranges::any_of(words, rivals)) return std::nullopt;
  return first - words.begin();
}

// Each of these returns what the value should have been, or "" once it is stored.

std::string Store(bool& field, const OptionSpec& /*spec*/, const OptionValue& value) {
  const auto* flag = std::get_if<bool>(&value);
  if (flag == nullptr) return "true or false";
  field = *flag;
  return "";
}

std::string Store(int& field, const OptionSpec& spec, const OptionValue& value) {
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr || *number < spec.least || *number > spec.most) {
    return fmt::format("an integer from {} to {}", spec.least, spec.most);
  }
  field = static_cast<int>(*number);
  return "";
}

std::string StoreList(std::string& field, const OptionSpec& spec, std::string text) {
  const std::vector<std::string_view> words = Split(spec.words, ' ');
  std::ranges::replace(text, ' ', ',');
  std::vector<std::string> listed;
  for (const std::string_view typed : Split(text, ',')) {
    if (Trim(typed).empty()) continue;
    const std::optional<size_t> word = MatchWord(words, typed);
    if (!word) return fmt::format("any of: {}", spec.words);
    listed.emplace_back(words[*word]);
  }
  field = Join(listed, ",");
  return "";
}

template <typename EnumOrString>
std::string Store(EnumOrString& field, const OptionSpec& spec, const OptionValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return "a string";
  if constexpr (!std::is_enum_v<EnumOrString>) {
    if (spec.is_list) return StoreList(field, spec, *text);
  }
  const std::vector<std::string_view> words = Split(spec.words, ' ');
  const std::optional<size_t> word = MatchWord(words, *text);
  if (!spec.words.empty() && !word) return fmt::format("one of: {}", spec.words);
  if constexpr (std::is_enum_v<EnumOrString>) {
    field = static_cast<EnumOrString>(*word);
  } else {
    field = spec.words.empty() ? *text : words[*word];
  }
  return "";
}

std::string StoreOption(Options& options, const OptionSpec& spec, const OptionValue& value) {
  return std::visit([&](auto field) { return Store(options.*field, spec, value); }, spec.field);
}

// Text that is not of the option's type stays text, for StoreOption to refuse.
OptionValue ParseOptionText(const OptionSpec& spec, std::string_view text) {
  if (std::holds_alternative<bool Options::*>(spec.field)) {
    if (const auto flag = ParseFlag(text)) return *flag;
  } else if (std::holds_alternative<int Options::*>(spec.field)) {
    if (const auto number = ParseNumber<int64_t>(Trim(text))) return *number;
  }
  return std::string(text);
}

std::string DescribeValue(const OptionValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("the string \"{}\"", *text);
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string_view Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

// What a name in CamelCase, in snake_case and in capitals have in common.
std::string LettersOf(std::string_view name) {
  std::string letters = ToLower(Trim(name));
  std::erase(letters, '_');
  return letters;
}

void WarnOfUnknownVariables() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    if (ToLower(assignment.substr(0, kVariablePrefix.size())) != kVariablePrefix) continue;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (name.starts_with("CLFUSE_TEST_") || IsOneOf(kOtherVariables, name)) continue;
    if (std::ranges::count(OptionTable(), name, &OptionSpec::variable) > 0) continue;
    const std::string typed = LettersOf(name.substr(kVariablePrefix.size()));
    const auto nearest = std::ranges::max_element(
        OptionTable(), {}, [&](const OptionSpec& spec) { return Similarity(typed, LettersOf(spec.name)); });
    WarnOnce(fmt::format("ignoring the unknown variable {}: did you mean {}?", name, nearest->variable));
  }
}

}  // namespace

std::optional<bool> ParseFlag(std::string_view text) {
  const std::string word = ToLower(Trim(text));
  if (IsOneOf("1 true on yes y", word)) return true;
  if (IsOneOf("0 false off no n", word)) return false;
  return std::nullopt;
}

const OptionSpec* FindOption(std::string_view key) {
  const auto found = std::ranges::find(OptionTable(), LettersOf(key),
                                       [](const OptionSpec& spec) { return LettersOf(spec.name); });
  return found == OptionTable().end() ? nullptr : &*found;
}

void SetOption(Options& options, const OptionSpec& spec, const OptionValue& value) {
  const std::string wanted = StoreOption(options, spec, value);
  if (!wanted.empty()) Fail("it is {}, and must be {}", DescribeValue(value), wanted);
}

void SetOption(Options& options, std::string_view key, std::string_view text) {
  const OptionSpec* spec = FindOption(key);
  if (spec == nullptr) {
    std::vector<std::string> known;
    for (const OptionSpec& row : OptionTable())
      known.push_back(ToLower(row.variable + kVariablePrefix.size()));
    Fail("there is no option \"{}\". The options are: {}", key, Join(known, ", "));
  }
  const std::string wanted = StoreOption(options, *spec, ParseOptionText(*spec, text));
  if (!wanted.empty()) Fail("the option {} is \"{}\", and must be {}", key, text, wanted);
}

void ApplyEnvironment(Options& options) {
  for (const OptionSpec& spec : OptionTable()) {
    const std::string_view text = Variable(spec.variable);
    if (text.empty()) continue;
    if (const std::string wanted = StoreOption(options, spec, ParseOptionText(spec, text)); !wanted.empty()) {
      WarnOnce(fmt::format("ignoring {}={}: it must be {}", spec.variable, text, wanted));
    }
  }
  WarnOfUnknownVariables();
}

std::string CacheFolder(const Options& options) {
  if (!options.cache) return "";
  // No shell has seen a path from a service's settings.
  if (options.cache_dir.starts_with("~/"))
    return fmt::format("{}{}", Variable("HOME"), options.cache_dir.substr(1));
  if (!options.cache_dir.empty()) return options.cache_dir;
  // The XDG specification has relative paths ignored.
  if (const auto base = Variable("XDG_CACHE_HOME"); base.starts_with('/'))
    return fmt::format("{}/clfuse", base);
  if (const auto home = Variable("HOME"); home.starts_with('/')) return fmt::format("{}/.cache/clfuse", home);
  return "";
}

}  // namespace clfuse
