// What the list keeps while another view is open, for as long as the tab lives.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Address } from "../../address";

// A browser may forbid the storage, and then nothing is kept.
function recall<Value>(key: string): Value | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

function keep(key: string, value: unknown): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // As above.
  }
}

export interface Tick {
  id: string;
  user: string | null;
}

export interface Ticks {
  all: Tick[];
  has: (jobs: Tick[]) => boolean;
  toggle: (jobs: Tick[]) => void;
}

export function useTicks(): Ticks {
  const [all, setAll] = useState(() => recall<Tick[]>("ticks") ?? []);
  const isAmong = (jobs: Tick[], job: Tick): boolean =>
    jobs.some(({ id, user }) => id === job.id && user === job.user);
  const has = (jobs: Tick[]): boolean => jobs.every((job) => isAmong(all, job));
  const toggle = (jobs: Tick[]): void => {
    const next = has(jobs)
      ? all.filter((job) => !isAmong(jobs, job))
      : [...all, ...jobs.filter((job) => !isAmong(all, job)).map(({ id, user }) => ({ id, user }))];
    keep("ticks", next);
    setAll(next);
  };
  return { all, has, toggle };
}

// The browser cannot do this itself, since the rows are not there yet when it tries.
export function useKeptScroll(address: Address, isLoaded: boolean): void {
  const wanted = useRef<number>(undefined);
  useEffect(() => {
    // Only Back and Forward lead to an entry that has been given a name.
    const name: string = history.state?.list ?? `scroll ${Math.random()}`;
    history.replaceState({ list: name }, "");
    wanted.current = recall<number>(name);
    const note = (): void => {
      if (history.state?.list === name && wanted.current === undefined) keep(name, scrollY);
    };
    const ended = new AbortController();
    for (const event of ["scroll", "click"]) addEventListener(event, note, { signal: ended.signal });
    return () => ended.abort();
  }, [address]);
  useEffect(() => {
    if (!isLoaded || wanted.current === undefined) return;
    scrollTo(0, wanted.current);
    wanted.current = undefined;
  }, [address, isLoaded]);
}
