#include "store/stacks/stack_tree.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace fw {
namespace {

constexpr StackTree::Id kNotCopied = std::numeric_limits<StackTree::Id>::max();

}  // namespace

StackTree::Id StackTree::name_id(const std::string& name) {
  const auto [known, is_new] = name_ids_.try_emplace(name, static_cast<Id>(names_.size()));
  if (is_new) {
    names_.push_back(name);
    name_bytes_ += name.size();
  }
  return known->second;
}

StackTree::Id StackTree::line_id(const Line& line) {
  const auto [known, is_new] = line_ids_.try_emplace(line, static_cast<Id>(lines_.size()));
  if (is_new) lines_.push_back(line);
  return known->second;
}

StackTree::Id StackTree::line_id(const CodeFrame& frame) {
  return line_id(Line{name_id(frame.file), name_id(frame.function), name_id(frame.callee),
                      frame.is_evaluating ? -frame.line : frame.line});
}

StackTree::Id StackTree::child(Id parent, Id line) {
  const auto [known, is_new] =
      node_ids_.try_emplace(std::uint64_t{parent} << 32 | line, static_cast<Id>(nodes_.size()));
  if (is_new) nodes_.push_back({parent, line});
  return known->second;
}

CodeFrame StackTree::frame(Id line) const {
  const Line& ids = lines_[line];
  return {names_[ids.file], names_[ids.function],
          std::abs(std::max(ids.number, -std::numeric_limits<int>::max())), names_[ids.callee],
          ids.number < 0};
}

StackCopier::StackCopier(const StackTree& from, StackTree& to)
    : from_(&from),
      to_(&to),
      nodes_(from.nodes().size(), kNotCopied),
      lines_(from.lines().size(), kNotCopied) {
  nodes_[StackTree::kRoot] = StackTree::kRoot;
}

StackTree::Id StackCopier::operator()(StackTree::Id node) {
  std::vector<StackTree::Id> missing;
  for (StackTree::Id at = node; nodes_[at] == kNotCopied; at = from_->nodes()[at].parent)
    missing.push_back(at);
  for (; !missing.empty(); missing.pop_back()) {
    const auto [parent, line] = from_->nodes()[missing.back()];
    if (lines_[line] == kNotCopied) lines_[line] = to_->line_id(from_->frame(line));
    nodes_[missing.back()] = to_->child(nodes_[parent], lines_[line]);
  }
  return nodes_[node];
}

}  // namespace fw
