import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type Address, change, link } from "../address";
import type { Outline, Span } from "../answers";
import type { Frame } from "../charts/frame";
import type { Clock } from "../clock";
import { lengthOf, parseSpan, rangeLength, rangeParameters, scaledSpan, spanText } from "../range";
import { type Answer, useAnswer } from "../source";

export interface JobContext {
  address: Address;
  outline: Outline;
  clock: Clock;
}

export const jobRoute = (id: string): string => `jobs/${encodeURIComponent(id)}`;

// A document about the job, in the range shown. It follows a live job.
export function useJobAnswer<Data>(
  { address, outline }: JobContext,
  name: string | undefined,
  parameters: Address = {},
  range = address.range,
): Answer<Data> {
  return useAnswer<Data>({
    route: name && `${jobRoute(outline.job.id)}/${name}`,
    parameters: { user: address.user, ...rangeParameters(range), ...parameters },
    savedAs: name,
    version: `${outline.end} ${outline.job.state}`,
  });
}

export function useFrame({ address, outline, clock }: JobContext, unzoomed: Span, step = 0): Frame {
  const SHORTEST = 1,
    FEWEST_POINTS = 3;
  const [start, end] = parseSpan(address.zoom) ?? unzoomed;
  return useMemo(() => {
    const zoom = (span: Span | undefined): void => {
      // Closer in, a chart would fall between its points.
      if (span && span[1] - span[0] < Math.min(FEWEST_POINTS * step, end - start)) return;
      const inside =
        span &&
        parseSpan(
          spanText([
            Math.max(span[0], outline.start),
            Math.min(Math.max(span[1], span[0] + SHORTEST), outline.end),
          ]),
        );
      const isWhole = inside && !address.range && inside[0] <= outline.start && inside[1] >= outline.end;
      change({ zoom: inside && !isWhole ? spanText(inside) : undefined });
    };
    const job: Span = [outline.start, outline.end];
    const scale = (factor: number, centre?: number): void => {
      // A range can be longer than the job, and then it is the next step out from the whole job.
      const isPastJob = lengthOf([start, end]) * factor > 1.5 * lengthOf(job);
      const isLeaving = factor > 1 && isPastJob && rangeLength(address.range) > lengthOf(job);
      zoom(isLeaving ? undefined : scaledSpan([start, end], factor, { centre, within: job }));
    };
    return {
      span: end > start ? [start, end] : [start - SHORTEST, start + SHORTEST],
      clock,
      events: outline.events,
      alone: address.only,
      zoom,
      scale,
    };
  }, [start, end, clock, outline, address.range, address.only, step]);
}

export const WholeJobLink = ({ address }: JobContext): JSX.Element => (
  <a href={link({ job: address.job, user: address.user, view: address.view, zone: address.zone })}>
    Show the whole run, unfiltered.
  </a>
);

export const ResetZoom = ({ address }: JobContext): JSX.Element => (
  <button disabled={!address.zoom} onClick={() => change({ zoom: undefined })}>
    Reset zoom
  </button>
);
