// Okabe and Ito's palette, which survives colour blindness. Names and dashes say the same again.

import { useEffect, useState } from "preact/hooks";

const LINES = ["#1a82c4", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#858585", "#a39200"];
const DASHES = [[], [6, 3], [2, 3]];

export const lineColour = (index: number): string => LINES[index % LINES.length] ?? "";
export const lineDash = (index: number): number[] =>
  DASHES[Math.floor(index / LINES.length) % DASHES.length] ?? [];

const STATES: Record<string, string> = {
  idle: "#8b929c",
  hung: "#a02040",
  throttled: "#d55e00",
  memory: "#56b4e9",
  compute: "#009e73",
  communication: "#cc79a7",
  underfilled: "#f0e442",
  starved: "#e69f00",
  busy: "#0072b2",
  wind_down: "#8b929c80",
};

export const stateColour = (state: string): string => STATES[state] ?? "#8b929c40";

export function toneOf(word: string): "good" | "warn" | "bad" | "plain" {
  if (["compute", "memory", "busy", "cpu", "serving", "light", "healthy", "running"].includes(word))
    return "good";
  if (
    [
      "hung",
      "throttled",
      "suspect",
      "drained",
      "hardware",
      "idle",
      "out_of_memory",
      "overloaded",
      "critical",
      "act",
      "failed",
      "killed",
      "timeout",
    ].includes(word)
  )
    return "bad";
  return [
    "unknown",
    "info",
    "succeeded",
    "imported",
    "detached",
    "cancelled",
    "ended",
    "not_applicable",
    "not_measured",
  ].includes(word)
    ? "plain"
    : "warn";
}

const darkness = matchMedia("(prefers-color-scheme: dark)");
const themeColours: Record<string, string> = {}; // Each look-up makes the browser work out all styles anew.

export const themeColour = (name: string): string =>
  (themeColours[`${name} ${darkness.matches}`] ??= getComputedStyle(
    document.documentElement,
  ).getPropertyValue(`--${name}`));

// A canvas must be drawn again when the theme changes.
export function useIsDark(): boolean {
  const [isDark, setIsDark] = useState(darkness.matches);
  useEffect(() => {
    const follow = (): void => setIsDark(darkness.matches);
    darkness.addEventListener("change", follow);
    return () => darkness.removeEventListener("change", follow);
  }, []);
  return isDark;
}
