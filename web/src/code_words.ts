import type { Site } from "./code_answers";

export const PHASES = [
  { key: "step", title: "steps", colour: "#009e73" },
  { key: "data", title: "data", colour: "#e69f00" },
  { key: "communication", title: "communication", colour: "#cc79a7" },
  { key: "checkpoint", title: "checkpoints", colour: "#d55e00" },
  { key: "evaluation", title: "evaluation", colour: "#56b4e9" },
  { key: "compilation", title: "compilation", colour: "#f0e442" },
  { key: "start_up", title: "start-up", colour: "#0072b2" },
  { key: "other", title: "other code", colour: "#8b929c" },
];
export const phaseTitle = (phase: string): string => PHASES.find(({ key }) => key === phase)?.title ?? phase;

const ROLES: Record<string, string> = {
  main: "Main threads",
  loader: "Loader workers",
  other: "Other threads",
};
export const roleTitle = (role: string): string => ROLES[role] ?? role;

export const placeOf = ({ file, line }: Site, folders = 1): string =>
  file
    .split("/")
    .slice(-1 - folders)
    .join("/") + (line ? `:${line}` : "");

// "data/images.py:88 in __getitem__"
export const siteText = (site: Site): string => `${placeOf(site)} in ${site.function}`;

// "0–3, 7"
export function ranksText(ranks: number[]): string {
  const runs: [number, number][] = [];
  for (const rank of ranks) {
    const last = runs.at(-1);
    if (last?.[1] === rank - 1) last[1] = rank;
    else runs.push([rank, rank]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
}
