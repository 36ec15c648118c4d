// The parts of the API's documents that the page reads. docs/openapi.json has them whole.

import type { Failure, PhaseShares, Site } from "./code_answers";

export type Figure = number | null;
export type Span = [start: number, end: number];

export interface Job {
  id: string;
  name: string;
  user: string | null;
  state: string;
  start: Figure;
  duration_seconds: number;
  command: string | null;
  simulated: boolean;
  endless: boolean;
}
export interface JudgedJob extends Job {
  verdict: { state: string; headline: string } | null;
}

export interface Metric {
  key: string;
  group: string;
  kind: string;
  unit: string;
  default: boolean;
  title: string;
  help: string;
}
export interface JobEvent {
  time: number;
  kind: string;
  node: string | null;
  gpu: string | null;
  text: string;
}
export interface Outline {
  job: Job;
  start: number;
  end: number;
  device: string;
  next_sample_seconds: Figure;
  metrics: Metric[];
  nodes: string[];
  workers: string[];
  gpus: string[];
  events: JobEvent[];
}

export interface Finding {
  id: string;
  severity: string;
  message: string;
  advice: string;
}
export interface Gpu {
  node: string | null;
  gpu: string | null;
  mig: string | null;
  uuid: string | null;
  name: string | null;
  pci_address: string | null;
  memory_is_unified: boolean;
  unused: boolean;
  state: string;
  states: Record<string, number>;
  timeline: { start: number; end: number; state: string }[];
  metrics: Record<string, { mean: Figure; max: Figure } | undefined>;
}
export interface Score {
  id: string;
  layer: string;
  title: string;
  unit: string;
  value: Figure;
  status: string;
  note: string | null;
  healthy_min: number;
  healthy_max: number;
}
export interface Latency {
  mean: Figure;
  p50: Figure;
  p99: Figure;
  p50_above: Figure;
  p99_above: Figure;
  count: number;
}
export interface Report {
  fault: { class: string; reason: string } | null;
  failure: Failure | null;
  code: { samples: number; coverage: number; phases: PhaseShares | null };
  start: number;
  end: number;
  verdict: {
    state: string;
    cause: string;
    headline: string;
    evidence: string[];
    advice: string[];
    states: Record<string, number>;
    site: Site | null;
  };
  brief: {
    run: string;
    phases: string | null;
    meters: { title: string; share: number }[];
    amounts: string[];
    waste: string | null;
    workload: { title: string; text: string }[];
  };
  gpus: Gpu[];
  nodes: { node: string; inventory: Record<string, string | Figure | undefined> }[];
  events: JobEvent[];
  findings: Finding[];
  scorecard: Score[];
  notes: string[];
  site_notes: { text: string }[];
  inference: Record<
    "ttft_seconds" | "itl_seconds" | "latency_seconds" | "queue_seconds",
    Latency | null
  > | null;
  collectives: {
    operation: string;
    ranks: Figure;
    nodes: Figure;
    size_bytes: Figure;
    bus_bandwidth: Figure;
    share_of_link: Figure;
  }[];
  profile: { kernels: { name: string; seconds: Figure; share: Figure; count: Figure }[] } | null;
}

export interface Line {
  metric: string;
  name: string;
  mean: Figure;
  min: Figure;
  max: Figure;
  last: Figure;
  step_seconds: number;
  capacity: Figure;
  gaps: Span[];
  points: [time: number, value: number][];
  states?: string[];
  value_names?: Record<string, string>;
}
export interface Band {
  metric: string;
  members: number;
  step_seconds: number;
  capacity: Figure;
  gaps: Span[];
  points: [time: number, least: number, median: number, most: number][];
}
export type Aggregation = "instant" | "mean" | "max" | "min";
export interface SeriesAnswer {
  aggregation: Aggregation;
  start: number;
  end: number;
  step_seconds: number;
  series: Line[];
  bands: Band[];
}

export interface Size {
  reserved: Figure;
  used: Figure;
  advised: Figure;
  reason: string | null;
}
export interface WorkerUse extends Record<
  | "cores_used"
  | "cores_reserved"
  | "memory_peak_bytes"
  | "memory_reserved_bytes"
  | "cpu_throttled"
  | "io_pressure"
  | "oom_kills"
  | "restarts"
  | "gpus_used"
  | "gpus_reserved"
  | "gpu_utilization"
  | "gpu_memory_peak_bytes"
  | "gpu_memory_bytes",
  Figure
> {
  worker: string | null;
  gpu_memory_is_unified: boolean;
  gpu_state: string | null;
}
export interface Advice extends Record<"nodes" | "cores" | "memory_bytes" | "gpus" | "time_seconds", Size> {
  smaller_gpu: { memory_bytes: number; mig_profile: string | null; reason: string } | null;
  sbatch: string[];
  kubernetes: string[];
  caveats: string[];
}
export interface Summary {
  workers: WorkerUse[];
  findings: Finding[];
  advice: Advice | null;
  advice_withheld: string | null;
}

export interface Comparison {
  a: JudgedJob;
  b: JudgedJob;
  headline: string;
  code_change: string | null;
  gain: { text: string } | null;
  setup: { title: string; a: string | null; b: string | null }[];
  figures: { title: string; unit: string; a: Figure; b: Figure; notable: boolean; change_text: string }[];
  findings_only_in_a: Finding[];
  findings_only_in_b: Finding[];
}

export interface Guide {
  metrics: { key: string; title: string; help: string; reading: string | null }[];
  patterns: {
    id: string;
    title: string;
    explains: string[];
    metrics: string[];
    signs: string;
    causes: string[];
    try: string[];
    profilers: string[];
  }[];
  profilers: { id: string; title: string; shows: string; command: string[]; pitfalls: string[] }[];
  pitfalls: string[];
}

export interface Alert {
  rule: string;
  severity: string;
  start: number;
  job: string | null;
  user: string | null;
  node: string | null;
  subject: string | null;
  message: string;
  advice: string | null;
  simulated: boolean;
}
export interface NodeEvent {
  time: number;
  kind: string;
  class: string | null;
  gpu: string | null;
  job: string | null;
  user: string | null;
  text: string | null;
}
export interface NodeHistory {
  node: string;
  status: string;
  last: Figure;
  kinds: string[];
  worst: string | null;
  evidence: NodeEvent[];
  history: NodeEvent[];
}
export interface Health {
  start: number;
  problems: string[];
  nodes: NodeHistory[];
  alerts: Alert[];
  users: { user: string; xids: number; jobs: number; last: number; codes: string[] }[];
}

export interface Hours {
  gpu_hours: Figure;
  unknown_share_hours: number;
  measured_share: Figure;
  activity: Figure;
  useful_gpu_hours: Figure;
  idle_gpu_hours: Figure;
  small_gpu_hours: Figure;
  lost_gpu_hours: Figure;
  interrupted_gpu_hours: Figure;
  hardware_gpu_hours: Figure;
  wasted_gpu_hours: Figure;
  unmeasured_gpu_hours: Figure;
  energy_joules: Figure;
  estimated_energy_joules: Figure;
  energy_share: Figure;
  node_energy_joules: Figure;
  node_energy_share: Figure;
  carbon_grams: Figure;
  cost: Figure;
  wasted_cost: Figure;
  priced_share: Figure;
}

export interface Tally extends Hours {
  name?: string | null;
  job_name?: string | null;
  user?: string | null;
  jobs: number;
  median_activity: Figure;
  hardware_interruptions: number;
  mtbf_seconds_per_1000_gpus: Figure;
}

export interface TrendPoint extends Hours {
  local_start: string;
  start: number;
  end: number;
}

export interface Waste {
  kind: string;
  title: string;
  fix: string;
  gpu_hours: number;
  cost: Figure;
  jobs: number;
  worst_job: string;
  worst_job_name: string | null;
  worst_user: string | null;
}

export interface Usage {
  time_zone: string;
  by: string;
  simulated: boolean;
  currency: string | null;
  pue: Figure;
  carbon_grams_per_kwh: Figure;
  totals: Tally;
  cluster: { activity: Figure; median_activity: Figure };
  rows: Tally[];
  rows_left_out: number;
  notes: string[];
  waste: Waste[];
  habits: Waste[];
  trend: TrendPoint[];
}
