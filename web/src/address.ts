// The address holds the whole view, after the "#", so that it works under any proxy's path and from a file.

import { useEffect, useState } from "preact/hooks";

export type Address = Record<string, string | undefined>;

export function encoded(fields: Address): string {
  const given = Object.entries(fields).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return new URLSearchParams(given).toString().replaceAll("%2C", ",");
}

const current = (): Address => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const link = (address: Address): string => `#${encoded(address)}`;

export function change(fields: Address, history: "push" | "replace" = "push"): void {
  const next = link({ ...current(), ...fields });
  if (history === "push") location.hash = next;
  else location.replace(next);
}

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    const follow = (): void => setAddress(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return address;
}

export const items = (list: string | undefined): string[] => list?.split(",").filter(Boolean) ?? [];
