// The list of jobs, and many of them compared.

import type { Figure, JudgedJob } from "./answers";

export interface ListedJob extends JudgedJob {
  cluster: string | null;
  slurm_id: string | null;
  array: string | null;
  tags: string[];
  arguments_text: string | null;
  cause: string | null;
  step_seconds: Figure;
  tokens_per_second: Figure;
  samples_per_second: Figure;
  loss: Figure;
  diverged: boolean;
  gpus: Figure;
  gpu_hours: Figure;
  gpu_utilization: Figure;
}
export interface JobArray {
  id: string;
  cluster: string | null;
  user: string | null;
  tasks: { id: string }[];
  states: Record<string, number>;
  start: Figure;
  duration_seconds: Figure;
  gpu_hours: Figure;
  cause: string | null;
  arguments_text: string | null;
}
export interface JobList {
  jobs: ListedJob[];
  arrays: JobArray[];
  folded: boolean;
  next: string | null;
  totals: { jobs: number; rows: number; gpu_hours: Figure };
  notes: string[];
}

export interface SweepFigure {
  key: string;
  title: string;
  unit: string;
  values: { value: Figure }[];
  notable: boolean;
}
export interface Sweep {
  jobs: ListedJob[];
  headline: string;
  setup: { key: string; title: string; values: { value: string | null }[] }[];
  figures: SweepFigure[];
  findings: { severity: string; message: string; jobs: string[] }[];
}
