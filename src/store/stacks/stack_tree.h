#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/code/stack_profile.h"

namespace fw {

// Stacks with each name, frame and common beginning held once. Ids count up, and a parent's is below its
// children's.
class StackTree {
 public:
  using Id = std::uint32_t;
  static constexpr Id kRoot = 0;  // The empty stack.

  struct Line {
    Id file = 0, function = 0, callee = 0;  // Into `names`.
    int number = 0;                         // Negative for a line that evaluates.

    auto operator<=>(const Line&) const = default;
  };
  struct Node {
    Id parent = kRoot, line = 0;
  };

  Id name_id(const std::string& name);
  Id line_id(const Line& line);
  Id line_id(const CodeFrame& frame);
  Id child(Id parent, Id line);

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Line>& lines() const { return lines_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  CodeFrame frame(Id line) const;
  // Its size, in nodes: long names count as several.
  std::size_t weight() const { return nodes_.size() + name_bytes_ / kBytesInNode; }

  static constexpr std::size_t kBytesInNode = 64;

 private:
  std::vector<std::string> names_;
  std::vector<Line> lines_;
  std::vector<Node> nodes_ = {Node{}};
  std::unordered_map<std::string, Id> name_ids_;
  std::map<Line, Id> line_ids_;
  std::unordered_map<std::uint64_t, Id> node_ids_;
  std::size_t name_bytes_ = 0;
};

// Copies the stacks that are asked for from one tree to another.
class StackCopier {
 public:
  StackCopier(const StackTree& from, StackTree& to);
  StackTree::Id operator()(StackTree::Id node);

 private:
  const StackTree* from_;
  StackTree* to_;
  std::vector<StackTree::Id> nodes_, lines_;
};

}  // namespace fw
