#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/ir/expr.hpp"

namespace clfuse::ir {

struct DigestHasher {
  size_t operator()(const Digest& digest) const { return digest.low; }
};

template <typename Value>
using ExprMap = std::unordered_map<Digest, Value, DigestHasher>;

// Calls `visit` once for each distinct node under `roots`, operands first.
void Visit(const std::vector<Expr>& roots, const std::function<void(const Expr&)>& visit);

// The distinct loads under `roots`, those within an index first.
std::vector<Expr> LoadsOf(const std::vector<Expr>& roots);

// Rebuilds expressions from the leaves up, simplifying again on the way. Shared nodes are rebuilt once.
class Rewriter {
 public:
  // Sees each node after its operands were rewritten. What it returns is final.
  using Rule = std::function<std::optional<Expr>(const Expr&)>;

  explicit Rewriter(Rule rule) : rule_(std::move(rule)) {}
  // Replaces each variable i by values[i], all at once, and then applies `rule`, if any, to the other nodes.
  explicit Rewriter(Index values, Rule rule = nullptr) : values_(std::move(values)), rule_(std::move(rule)) {}

  Expr operator()(const Expr& expr);
  Index operator()(const Index& index);

 private:
  Index values_;
  Rule rule_;
  ExprMap<Expr> done_;
};

inline Expr Substitute(const Expr& expr, Index values) { return Rewriter(std::move(values))(expr); }

inline bool DependsOn(const Expr& expr, int variable) { return (expr->variables >> variable & 1) != 0; }

// The tensor that a kLoad reads.
inline int TensorOf(const Expr& load) { return static_cast<int>(load->number); }

}  // namespace clfuse::ir
