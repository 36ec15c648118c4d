// Base units to text, as the commands write them.

import type { Figure } from "./answers";

export const MISSING = "–";

export function short(value: number): string {
  const size = Math.abs(value);
  if (size > 0 && size < 0.001) return Number(value.toPrecision(3)).toExponential();
  return String(Number(size >= 100 ? value.toFixed(0) : value.toPrecision(3)));
}

function scaled(value: number, step: number, names: string[]): string {
  let power = 0;
  for (; power + 1 < names.length && Math.abs(value) >= step - 0.5; ++power) value /= step;
  return short(value) + names[power];
}

const large = (value: number): string =>
  Math.abs(value) < 1e4 ? short(value) : scaled(value, 1000, ["", "k", "M", "B", "T"]);

export function percent(ratio: number): string {
  if (ratio > 0 && ratio < 0.0005) return "<0.1%"; // Rounding must not turn a little into nothing.
  return `${(ratio * 100).toFixed(ratio > 0 && ratio < 0.0095 ? 1 : 0)}%`;
}

export function duration(seconds: number): string {
  if (seconds === 0) return "0";
  if (seconds < 60) return scaled(seconds * 1e6, 1000, [" µs", " ms", " s"]);
  const whole = Math.round(seconds);
  const [big, bigName, small, smallName] =
    whole >= 86400
      ? ([86400, "d", 3600, "h"] as const)
      : whole >= 3600
        ? ([3600, "h", 60, "m"] as const)
        : ([60, "m", 1, "s"] as const);
  const rest = Math.floor((whole % big) / small);
  return `${Math.floor(whole / big)}${bigName}${rest ? ` ${rest}${smallName}` : ""}`;
}

// Unlike `duration`, it leaves nothing out: "1h 56m 20.5s".
export function elapsed(seconds: number): string {
  const millis = Math.round(Math.abs(seconds) * 1000);
  const parts = [
    [Math.floor(millis / 86_400_000), "d"],
    [Math.floor(millis / 3_600_000) % 24, "h"],
    [Math.floor(millis / 60_000) % 60, "m"],
    [(millis % 60_000) / 1000, "s"],
  ].filter(([count]) => count);
  return parts.length ? (seconds < 0 ? "-" : "") + parts.map((part) => part.join("")).join(" ") : "0";
}

const BY_UNIT: Record<string, (value: number) => string> = {
  ratio: percent,
  seconds: duration,
  cores: (value) => `${short(value)} ${value === 1 ? "core" : "cores"}`,
  bytes: (value) => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"]),
  "bytes/s": (value) => scaled(value, 1000, [" B/s", " kB/s", " MB/s", " GB/s", " TB/s"]),
  "1/s": (value) => `${large(value)}/s`,
  hertz: (value) => `${(value / 1e6).toFixed(0)} MHz`,
  watts: (value) => scaled(value, 1000, [" W", " kW", " MW"]),
  joules: (value) =>
    value < 360 ? `${short(value)} J` : scaled(value / 3600, 1000, [" Wh", " kWh", " MWh"]),
  celsius: (value) => `${value.toFixed(0)} °C`,
  count: (value) => (Math.abs(value) < 1e6 ? short(value) : large(value)),
};

export const shown = (value: Figure | undefined, unit = "number"): string =>
  value == null ? MISSING : (BY_UNIT[unit] ?? large)(value);

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const spoken = (name: string): string => name.replace(/[_-]/g, " ");

export function gpuHours(hours: Figure): string {
  if (hours === null) return MISSING;
  if (hours > 0 && hours < 0.01) return "<0.01";
  return hours >= 100 ? Math.round(hours).toLocaleString("en") : short(Number(hours.toFixed(2)));
}
