// The answer of the route "now".

import type { Alert, Figure } from "./answers";

export type GpuState = "working" | "free" | "idle" | "sick" | "unknown";
export type NodeState = "up" | "drained" | "silent";

export interface GpuNow {
  gpu: string | null;
  name: string | null;
  state: GpuState;
  job: string | null;
  user: string | null;
  holders: number;
  since: Figure;
  reason: string | null;
}

export interface NodeNow {
  node: string;
  state: NodeState;
  last_seen: Figure;
  reason: string | null;
  partitions: string[];
  gpus: GpuNow[];
}

export interface Concern {
  state: string;
  nodes: string[];
  place: string;
  gpus: number;
  since: Figure;
  job: string | null;
  user: string | null;
  reason: string | null;
}

export interface Now {
  time: number;
  headline: string;
  notes: string[];
  simulated: boolean;
  partitions: string[];
  models: string[];
  users: string[];
  totals: Record<GpuState | NodeState | "nodes" | "gpus" | "free_on_drained_nodes", number>;
  concerns: Concern[];
  alerts: Alert[];
  nodes: NodeNow[];
}
