// A token carries how to look, and never at what: no job, no data and no access.

import type { Address } from "./address";
import { isZone } from "./clock";
import { isTrailing, parseSpan } from "./range";

const PREFIX = "fw1:";
const LONGEST = 8192;

export const VIEWS = ["overview", "metrics", "code", "summary", "guide"];
export const AGGREGATIONS = ["instant", "mean", "max", "min"];

const SETTINGS = new Map<string, (value: string) => boolean>([
  ["view", (value) => VIEWS.includes(value)],
  ["range", (value) => value === "lifetime" || isTrailing(value) || parseSpan(value) !== undefined],
  ["zone", isZone],
  ["agg", (value) => AGGREGATIONS.includes(value)],
  ["metrics", (value) => /^\w+(,\w+)*$/.test(value)],
]);

export function makeToken(address: Address): string {
  const settings = [...SETTINGS].map(([name, isValid]) => [
    name,
    isValid(address[name] ?? "") ? address[name] : undefined,
  ]);
  return (
    PREFIX +
    btoa(JSON.stringify(Object.fromEntries(settings)))
      .replaceAll("+", "-")
      .replaceAll("/", "_")
      .replaceAll("=", "")
  );
}

function decoded(text: string): unknown {
  try {
    return JSON.parse(atob(text.replaceAll("-", "+").replaceAll("_", "/")));
  } catch {
    return undefined;
  }
}

// The changes to make to the address, or why the token is refused.
export function readToken(pasted: string): Address | string {
  if (pasted.length > LONGEST) return `It is too long: a token has at most ${LONGEST} characters.`;
  const token = pasted.replace(/[\s"'`“”\u200b]/g, ""); // Mail and chat wrap and quote it.
  if (/^fw\d+:/.test(token) && !token.startsWith(PREFIX)) return "It was made by a later flopwatch.";
  if (!token.startsWith(PREFIX)) return `A token starts with ${PREFIX}`;
  const settings = decoded(token.slice(PREFIX.length));
  if (typeof settings !== "object" || settings === null || Array.isArray(settings))
    return "It is damaged or cut short. Copy it again.";
  for (const [name, value] of Object.entries(settings)) {
    const isValid = SETTINGS.get(name);
    if (!isValid) return `It holds “${name.slice(0, 40)}”, which is no setting.`;
    if (typeof value !== "string" || !isValid(value)) return `Its ${name} is not one that this page knows.`;
  }
  const resets = [...SETTINGS.keys(), "zoom", "node", "worker", "gpu", "only", "rank", "role"].map((name) => [
    name,
    undefined,
  ]);
  return { ...Object.fromEntries(resets), ...settings };
}
