import type { JSX } from "preact";
import { spoken } from "../format";
import { holdAnswers } from "../source";
import type { Frame, Plotted } from "./frame";

export function Canvas({
  plotted,
  title,
  height,
}: {
  plotted: Plotted;
  title: string;
  height: number;
}): JSX.Element {
  return (
    <div
      class="plot"
      style={{ height: `${height}px` }}
      ref={plotted.holder}
      tabIndex={0}
      role="application"
      onKeyDown={plotted.onKeyDown}
      onMouseDown={({ button }) => button === 0 && holdAnswers()}
      aria-label={`${title} over time. Arrow keys move the cursor, plus and minus zoom, and zero resets.`}
    />
  );
}

// The cursor's time, and an event that it is on.
export function CursorNote({
  cursor,
  frame,
  otherwise,
}: {
  cursor?: number;
  frame: Frame;
  otherwise: string;
}): JSX.Element {
  const reach = (frame.span[1] - frame.span[0]) / 100;
  const event =
    cursor === undefined ? undefined : frame.events.find(({ time }) => Math.abs(time - cursor) <= reach);
  const text =
    cursor === undefined ? otherwise : event ? event.text || spoken(event.kind) : frame.clock.full(cursor);
  return <span class={event ? "cursor-note event" : "cursor-note"}>{text}</span>;
}
