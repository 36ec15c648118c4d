import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Finding, Job } from "../answers";
import { toneOf } from "../colours";
import { spoken } from "../format";
import type { Answer } from "../source";

export function Card({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export const Badge = ({ word }: { word: string }): JSX.Element => (
  <span class={`badge ${toneOf(word)}`}>{spoken(word)}</span>
);

export const Simulated = ({ job }: { job: Job }): JSX.Element | null =>
  job.simulated ? (
    <span class="badge warn" title="These figures were made up, not measured on a GPU">
      simulated data
    </span>
  ) : null;

export const Bar = ({ share }: { share: number }): JSX.Element => (
  <span class="bar">
    <span style={{ width: `${Math.min(1, share) * 100}%` }} />
  </span>
);

export const Bullets = ({ lines }: { lines: string[] }): JSX.Element => (
  <ul>
    {lines.map((line) => (
      <li>{line}</li>
    ))}
  </ul>
);

interface AwaitedProps<Data> {
  answer: Answer<Data>;
  what: string;
  wayOut?: ComponentChildren;
  children: (data: Data) => ComponentChildren;
}

export function Awaited<Data>({ answer, what, wayOut, children }: AwaitedProps<Data>): JSX.Element {
  return (
    <div class="stack" aria-busy={answer.isLoading}>
      {answer.error && (
        <p class="notice bad" role="alert">
          {answer.error} {!answer.data && !answer.willRetry && wayOut}
        </p>
      )}
      {answer.data
        ? children(answer.data)
        : answer.isLoading && (
            <p class="notice" role="status">
              Reading {what}…
            </p>
          )}
    </div>
  );
}

export function Findings({
  title = "Findings",
  findings,
}: {
  title?: string;
  findings: Finding[];
}): JSX.Element | null {
  if (findings.length === 0) return null;
  return (
    <Card title={title}>
      {findings.map((finding) => (
        <div class="finding">
          <Badge word={finding.severity} />
          <p>
            {finding.message} <span class="dim">{finding.advice}</span>
          </p>
        </div>
      ))}
    </Card>
  );
}

// Escape, or a click elsewhere, closes it.
export function Popover({
  label,
  children,
}: {
  label: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const details = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const closeIfOutside = (event: Event): void => {
      if (details.current && !event.composedPath().includes(details.current)) details.current.open = false;
    };
    addEventListener("click", closeIfOutside);
    return () => removeEventListener("click", closeIfOutside);
  }, []);
  const closeOnEscape = (event: KeyboardEvent): void => {
    if (event.key !== "Escape" || !details.current) return;
    details.current.open = false;
    details.current.querySelector("summary")?.focus();
  };
  return (
    <details class="popover" ref={details} onKeyDown={closeOnEscape}>
      <summary>{label}</summary>
      <div>{children}</div>
    </details>
  );
}

// Browsers give the clipboard only to pages on localhost or HTTPS.
export function CopyButton({ text }: { text: string }): JSX.Element {
  const [label, setLabel] = useState("Copy");
  useEffect(() => setLabel("Copy"), [text]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      setLabel("Select it and press Ctrl-C");
    }
  };
  return (
    <button type="button" onClick={copy} aria-live="polite">
      {label}
    </button>
  );
}
