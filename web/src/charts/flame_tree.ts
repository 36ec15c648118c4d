// Stacks added up into a tree of calls, and where each call's box goes.

import type { Span } from "../answers";
import type { CodeAnswer, StackFrame } from "../code_answers";

export interface Call {
  key: string;
  name: string;
  frame?: StackFrame; // None for the root and for native code.
  seconds: number;
  parent?: Call;
  children: Map<string, Call>;
}

export interface FlameChoice {
  span: Span;
  role: string;
  rank: number | undefined;
  isOwnOnly: boolean;
}

// A slice that the span cuts counts in proportion.
function secondsByStack({ slices }: CodeAnswer, { span, role, rank }: FlameChoice): Map<number, number> {
  const sums = new Map<number, number>();
  for (const { start, end, counts } of slices) {
    const part = end > start ? (Math.min(end, span[1]) - Math.max(start, span[0])) / (end - start) : 1;
    if (part <= 0) continue;
    for (const [stack, itsRank, itsRole, seconds] of counts) {
      if (itsRole === role && (rank === undefined || itsRank === null || itsRank === rank))
        sums.set(stack, (sums.get(stack) ?? 0) + seconds * part);
    }
  }
  return sums;
}

function framesOf({ stacks, frames }: CodeAnswer, stack: number): StackFrame[] {
  const found: StackFrame[] = [];
  for (let node = stacks[stack]; node; node = stacks[node[0]]) {
    const frame = frames[node[1]];
    if (frame) found.push(frame);
  }
  return found.reverse();
}

// The user's frames, and the one that the innermost of them called.
function ownFrames(frames: StackFrame[]): StackFrame[] {
  const innermost = frames.map(({ own }) => own).lastIndexOf(true);
  return frames.filter(({ own }, i) => own || i === innermost + 1);
}

function addTo(parent: Call, seconds: number, name: string, frame?: StackFrame): Call {
  const key = frame ? `${frame.file}:${frame.line}:${name}` : name;
  const call = parent.children.get(key) ?? { key, name, frame, seconds: 0, parent, children: new Map() };
  parent.children.set(key, call);
  call.seconds += seconds;
  return call;
}

export function callTree(answer: CodeAnswer, choice: FlameChoice): Call {
  const root: Call = { key: "", name: "All", seconds: 0, children: new Map() };
  for (const [stack, seconds] of secondsByStack(answer, choice)) {
    const all = framesOf(answer, stack);
    const frames = choice.isOwnOnly ? ownFrames(all) : all;
    root.seconds += seconds;
    const innermost = frames.reduce((call, frame) => addTo(call, seconds, frame.function, frame), root);
    const callee = frames.at(-1)?.callee;
    if (callee) addTo(innermost, seconds, callee);
    if (frames.length === 0) addTo(root, seconds, "(no Python frame)");
  }
  return root;
}

export function pathTo(call: Call): Call[] {
  const path = [];
  for (let at: Call | undefined = call; at; at = at.parent) path.push(at);
  return path.reverse();
}

// As far along the keys as this tree goes.
export function follow(root: Call, keys: string[]): Call {
  let call = root;
  for (const key of keys) {
    const next = call.children.get(key);
    if (!next) break;
    call = next;
  }
  return call;
}

export const keysTo = (call: Call): string[] =>
  pathTo(call)
    .slice(1)
    .map(({ key }) => key);

export interface Box {
  call: Call;
  depth: number;
  left: number; // As shares of the width.
  width: number;
}

const NARROWEST = 0.003;

// The focus and its callers fill the width. The widest callee comes first.
export function layOutCalls(focus: Call): Box[] {
  const boxes = pathTo(focus).map((call, depth) => ({ call, depth, left: 0, width: 1 }));
  for (let next = boxes.length - 1, box; (box = boxes[next]); ++next) {
    let { left } = box;
    for (const call of [...box.call.children.values()].sort((a, b) => b.seconds - a.seconds)) {
      const width = call.seconds / focus.seconds;
      if (!(width >= NARROWEST)) break;
      boxes.push({ call, depth: box.depth + 1, left, width });
      left += width;
    }
  }
  return boxes;
}
