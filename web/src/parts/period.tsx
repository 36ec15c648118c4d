// The period of the Fleet view. Dates go to the server as they are, since the calendar is the site's.

import type { JSX } from "preact";
import { type Address, change } from "../address";
import { Choice } from "./choice";

const WINDOWS: [string, string][] = [
  ["24h", "Last day"],
  ["7d", "Last week"],
  ["30d", "Last 30 days"],
  ["90d", "Last 90 days"],
  ["lifetime", "Whole history"],
];
const CHOSEN = "chosen";
const MONTHS_OFFERED = 12;

const dateOf = (year: number, month: number, day: number): string =>
  new Date(Date.UTC(year, month - 1, day)).toISOString().slice(0, 10);

// What is no date stays as it is, for the server to refuse.
function later(date: string, months: number, days: number): string {
  const [year = NaN, month = NaN, day = NaN] = /^\d{4}-\d\d-\d\d$/.test(date)
    ? date.split("-").map(Number)
    : [];
  return Number.isNaN(year) ? date : dateOf(year, month + months, day + days);
}

const today = (): string => new Date().toLocaleDateString("sv");

const lastMonths = (): [string, string][] =>
  Array.from({ length: MONTHS_OFFERED + 1 }, (_, back) => {
    const first = later(`${today().slice(0, 7)}-01`, -back, 0);
    return [
      first.slice(0, 7),
      new Date(first).toLocaleDateString("en", { month: "long", year: "numeric", timeZone: "UTC" }),
    ];
  });

// The parameters of the API. The address has the last day, and the API the midnight that ends it.
export function periodOf({ window = "7d", month, from, to }: Address): Address {
  if (month) return { start: `${month}-01`, end: later(`${month}-01`, 1, 0) };
  return from || to ? { start: from, end: to && later(to, 0, 1) } : { window };
}

export function Period({ address }: { address: Address }): JSX.Element {
  const { window = "7d", month, from, to } = address;
  const value = month ?? (from || to ? CHOSEN : window);
  const months = lastMonths();
  const choose = (key: string): void => {
    const cleared = {
      window: undefined,
      month: undefined,
      from: undefined,
      to: undefined,
      offset: undefined,
    };
    if (key === CHOSEN) change({ ...cleared, from: later(today(), 0, -6), to: today() });
    else change({ ...cleared, [months.some(([one]) => one === key) ? "month" : "window"]: key });
  };
  const day = (title: string, name: "from" | "to"): JSX.Element => (
    <label>
      {title}{" "}
      <input
        type="date"
        value={address[name]}
        onChange={({ currentTarget: { value } }) =>
          value >= "1970" && change({ [name]: value, offset: undefined }, "replace")
        }
      />
    </label>
  );
  return (
    <>
      <Choice
        title="Period"
        value={value}
        options={[...WINDOWS, [CHOSEN, "Chosen days"], ...months]}
        choose={choose}
      />
      {value === CHOSEN && day("From", "from")}
      {value === CHOSEN && day("To", "to")}
    </>
  );
}
