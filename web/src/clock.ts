import { elapsed } from "./format";

export function isZone(zone: string): boolean {
  try {
    return zone !== "" && Boolean(new Intl.DateTimeFormat("en", { timeZone: zone }));
  } catch {
    return false;
  }
}

export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

// Tells time in a zone. A log without dates has only the time since its start.
export class Clock {
  readonly zone: string;
  private readonly format: Intl.DateTimeFormat;

  constructor(
    zone: string | undefined,
    readonly isDated = true,
  ) {
    this.zone = zone && isZone(zone) ? zone : LOCAL_ZONE;
    // Sweden writes dates as ISO 8601 does.
    this.format = new Intl.DateTimeFormat("sv", {
      timeZone: this.zone,
      dateStyle: "short",
      timeStyle: "medium",
    });
  }

  // "2026-03-14 09:00:00"
  full(time: number): string {
    return this.isDated ? this.format.format(time * 1000) : elapsed(Math.floor(time));
  }

  // For an axis with ticks `step` seconds apart. The date stands under the first tick of each day.
  ticks(times: number[], step: number): string[] {
    if (!this.isDated) return times.map((time) => (time < 0 ? "" : elapsed(time)));
    const texts = times.map((time) => this.full(time));
    return texts.map((text, i) => {
      if (step >= 86400) return text.slice(5, 10) + (i === 0 ? `\n${text.slice(0, 4)}` : "");
      const fraction = step < 1 ? ((times[i] ?? 0) % 1).toFixed(2).slice(1) : "";
      const isNewDay = text.slice(0, 10) !== texts[i - 1]?.slice(0, 10);
      return text.slice(11, step < 60 ? 19 : 16) + fraction + (isNewDay ? `\n${text.slice(0, 10)}` : "");
    });
  }

  // From a date and time field. The second pass settles a change of daylight saving.
  parse(field: string): number {
    const asUtc = (text: string): number => Date.parse(`${text.replace(" ", "T")}Z`) / 1000;
    const wall = asUtc(field);
    if (Number.isNaN(wall)) return wall;
    const first = wall - (asUtc(this.full(wall)) - wall);
    return first - (asUtc(this.full(first)) - wall);
  }
}
