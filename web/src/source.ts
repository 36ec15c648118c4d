// Answers come from the server, or from the file itself when the page was saved.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Address, encoded } from "./address";
import { ask, type Reply } from "./request";

const savedText = document.getElementById("saved")?.textContent;
export const saved: Record<string, unknown> | undefined = savedText ? JSON.parse(savedText) : undefined;

export interface Answer<Data> {
  data?: Data; // While another loads, the one before.
  error?: string;
  willRetry?: boolean;
  isLoading: boolean;
}

let dragEnded: Promise<unknown> | undefined;

// New answers wait until the mouse is released, since they would replace what is being dragged across.
export function holdAnswers(): void {
  const ended = new AbortController();
  dragEnded = new Promise((resolve) => {
    for (const name of ["mouseup", "blur"]) addEventListener(name, resolve, { signal: ended.signal });
  }).then(() => ended.abort());
}

export interface Question {
  route: string | undefined; // Nothing is asked without one.
  parameters?: Address;
  savedAs?: string;
  version?: string; // It is asked again when this changes.
  renewSeconds?: number;
}

export function useAnswer<Data>({
  route,
  parameters = {},
  savedAs = "",
  version,
  renewSeconds,
}: Question): Answer<Data> {
  const url = route && !saved ? `api/v1/${route}?${encoded(parameters)}` : undefined;
  const [answer, setAnswer] = useState<Reply<Data> & { url?: string }>({});
  const renew = useRef<() => void>(undefined);

  // Before the browser paints, so that the server works meanwhile.
  useLayoutEffect(() => {
    if (!url) return;
    const ended = new AbortController();
    let isBusy = false,
      isStale = false,
      retry: number | undefined;
    // One at a time, so that a slow answer about a live job still arrives, and Retry-After is honoured.
    const load = async (): Promise<void> => {
      isBusy = true;
      isStale = false;
      const reply = await ask<Data>(url, ended.signal);
      await dragEnded;
      if (ended.signal.aborted) return;
      setAnswer((before) => ({
        data: reply.retrySeconds && before.url === url ? before.data : undefined,
        ...reply,
        url,
      }));
      if (reply.retrySeconds) retry = setTimeout(load, reply.retrySeconds * 1000);
      else if (isStale) void load();
      else isBusy = false;
    };
    renew.current = () => {
      if (isBusy || document.hidden) isStale = true;
      else void load();
    };
    document.addEventListener("visibilitychange", () => isStale && renew.current?.(), {
      signal: ended.signal,
    });
    void load();
    return () => {
      ended.abort();
      clearTimeout(retry);
      renew.current = undefined;
    };
  }, [url]);

  const asked = useRef({ url, version });
  useEffect(() => {
    if (asked.current.url === url && asked.current.version !== version) renew.current?.();
    asked.current = { url, version };
  }, [url, version]);

  useEffect(() => {
    const timer =
      renewSeconds === undefined ? undefined : setTimeout(() => renew.current?.(), renewSeconds * 1000);
    return () => clearTimeout(timer);
  }, [answer, renewSeconds]);

  if (!route) return { isLoading: false };
  if (saved)
    return {
      data: saved[savedAs] as Data | undefined,
      error: savedAs in saved ? undefined : "This file does not hold that view.",
      isLoading: false,
    };
  return {
    data: answer.data,
    error: answer.url === url ? answer.error : undefined,
    willRetry: answer.retrySeconds !== undefined,
    isLoading: answer.url !== url,
  };
}
