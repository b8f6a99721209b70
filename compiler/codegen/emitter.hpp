#pragma once

#include <string>
#include <vector>

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/codegen/spelling.hpp"
#include "compiler/schedule/access.hpp"

namespace clfuse {

// Writes expressions as one block of OpenCL C: the loads, the arithmetic and the stores of every skeleton.
// What depends on the lane variable becomes a vector of `width`, and each distinct node is computed once.
class Emitter {
 public:
  // `placeholder` names the skeleton's variable that ir::Placeholder stands for.
  Emitter(KernelWriter& writer, int width, std::string placeholder = {})
      : writer_(writer), width_(width), placeholder_(std::move(placeholder)) {}

  // For statements in a loop over the variables of `varying`, and in an unrolled one over `r` within that.
  // What does not vary is left to `preamble`, whose text belongs in a loop over `r` of its own, after Arrays.
  void HoistInto(Emitter& preamble, uint64_t varying, int rows);
  const std::string& Arrays() const { return arrays_; }

  // Whether the address of `load` follows from positions alone.
  bool CanFetchAhead(const ir::Expr& load) const;
  // Fetches `load` into element `subscript` of a new array of `extents`, where `user` will find it. The
  // arrays are in Arrays.
  void FetchFor(Emitter& user, const ir::Expr& load, std::string_view extents, std::string_view subscript);

  // Computes `expr` now, which sets the order of the statements.
  void Evaluate(const ir::Expr& expr) { Emit(expr); }
  // Text for the value, with the full width.
  std::string Wide(const ir::Expr& expr) { return Widened(Emit(expr)); }
  // Adds `const <type> name = value;`
  Emitter& Define(std::string_view name, const ir::Expr& value);
  // The same as a tensor of `type` would hold it. What is loaded in that type is not converted.
  Emitter& DefineStored(std::string_view name, const ir::Expr& value, ir::DataType type);
  // If the value is an aligned vector of `type` in global memory, or else zeros: defines `name` as its
  // address, and `name`_is_wanted. Returns whether it is.
  bool DefineSource(std::string_view name, const ir::Expr& value, ir::DataType type);
  // Stores where `guard`, the same in all lanes, holds. The index is within the buffer there.
  void Write(const Store& store, const ir::Expr& guard = ir::BoolLiteral(true));

  // The stage's stores, with its variables replaced by `binder`.
  Emitter& Write(const Stage& stage, ir::Rewriter& binder, const ir::Expr& guard = ir::BoolLiteral(true));

  // The statements so far. Stores come last, so a result may overwrite an operand.
  std::string Text() const { return statements_ + stores_; }

 private:
  struct Value {
    std::string text;
    ir::ValueType type = ir::ValueType::kInt;
    int width = 1;
  };

  struct Place {
    std::string pointer;
    std::string index;
    // As KernelWriter::Pointer's.
    int64_t per_group = 0;
  };

  const Value& Emit(const ir::Expr& expr);
  bool IsHoisted(const ir::Expr& expr) const;
  // Keeps a value of the preamble for each `r`.
  std::string Hoist(std::string_view type, std::string_view text);
  Place LocateInLoop(int buffer, const std::string& pointer, const ir::Expr& address);
  Value Compute(const ir::Expr& expr);
  Value Operation(const ir::Expr& expr);
  Value ForHalf(const ir::Expr& expr);
  std::string Formula(const ir::Node& node, const std::vector<Value>& operands, int width);
  std::string WeightedSum(const ir::Node& node, const std::vector<std::string>& atoms);
  std::string FloorDivision(const ir::Node& node, const std::string& dividend, int width);
  std::string Quotient(const std::string& dividend, const std::string& divisor, int width);
  std::string Root(const std::string& square, int width);
  std::string Widened(const Value& value) const;
  std::string Name(std::string_view type, std::string_view text);

  // The vector of `type` at a place, as an lvalue; nothing where it needs vload or vstore.
  std::optional<std::string> WholeVector(const Place& place, const Access& access, const Buffer& buffer,
                                         std::string_view type, std::string_view qualifier) const;
  Place Locate(int buffer, const ir::Expr& address, bool writes);
  // A load's elements as they are stored, but for four-bit ones, which become ints.
  Value Fetch(const ir::Expr& load);
  std::string Nibbles(const Access& access, const Place& place, const Buffer& buffer, int width);
  Value Load(const ir::Expr& load);
  std::string Stored(const ir::Expr& value, ir::DataType type);
  std::string ToHalves(const std::string& floats, int width);
  std::string FromHalves(const std::string& halves, int width);

  KernelWriter& writer_;
  int width_;
  std::string placeholder_;
  ir::ExprMap<Value> values_;
  ir::ExprMap<Value> fetched_;
  std::string statements_;
  std::string stores_;
  Emitter* preamble_ = nullptr;
  uint64_t varying_ = 0;
  int rows_ = 1;
  std::string arrays_;
};

// The stage's stores as one block, with its variables replaced by `values`.
std::string WriteStores(KernelWriter& writer, const Stage& stage, const ir::Index& values, int width,
                        std::string placeholder);

}  // namespace clfuse
