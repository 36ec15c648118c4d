import { type Address, link } from "../../address";
import type { Figure, Job } from "../../answers";
import { MISSING } from "../../format";
import type { ListedJob } from "../../sweep_answers";

export const jobLink = (job: Job, { zone }: Address): string =>
  link({ job: job.id, user: job.user ?? undefined, zone });

// What people would type for it.
export const typedId = (job: ListedJob): string => (job.array && job.slurm_id) || job.id;

// Runs are often told apart by its fourth digit.
export const lossText = (loss: Figure): string =>
  loss === null ? MISSING : String(Number(loss.toPrecision(4)));
