// The documents about a job's Python stacks.

export interface Site {
  file: string;
  line: number | null;
  function: string;
}
export type PhaseShares = Record<string, number>;

export interface HotLine extends Site {
  calling: string | null;
  phase: string;
  role: string;
  share: number;
  ranks: number[];
}
export interface StackFrame extends Site {
  callee: string | null;
  own: boolean;
}
export interface StackSlice {
  start: number;
  end: number;
  counts: [stack: number, rank: number | null, role: string, seconds: number][];
}
export interface CodeAnswer {
  start: number;
  end: number;
  samples: number;
  step_seconds: number;
  unavailable: string | null;
  ranks: number[];
  roles: string[];
  timeline: { start: number; end: number; seconds: number; phases: PhaseShares }[];
  lines: HotLine[];
  frames: StackFrame[];
  stacks: ([parent: number, frame: number] | null)[]; // The first is the empty stack.
  slices: StackSlice[];
}

export interface Failure {
  kind: string;
  headline: string;
  evidence: string[];
  advice: string[];
  site: Site | null;
}
