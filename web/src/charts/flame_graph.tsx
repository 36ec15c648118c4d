// Callers above, callees below, each as wide as its time. The boxes are buttons, with one stop for the Tab key.

import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { placeOf } from "../code_words";
import { duration, percent } from "../format";
import { type Box, type Call, follow, keysTo, layOutCalls } from "./flame_tree";

function neighbour(boxes: Box[], from: Box, key: string): Box | undefined {
  const row = boxes.filter(({ depth }) => depth === from.depth);
  return {
    ArrowUp: boxes.find(({ call }) => call === from.call.parent),
    ArrowDown: boxes.find(({ call }) => call.parent === from.call),
    ArrowLeft: row[row.indexOf(from) - 1],
    ArrowRight: row[row.indexOf(from) + 1],
  }[key];
}

const kindOf = ({ frame, parent }: Call): string =>
  frame?.own ? "own" : frame || !parent ? "library" : "native";

export function FlameGraph({ root }: { root: Call }): JSX.Element {
  // Keys, since a live job's tree is made anew.
  const [focusKeys, setFocusKeys] = useState<string[]>([]);
  const [pointedKeys, setPointedKeys] = useState<string[]>([]);
  const holder = useRef<HTMLDivElement>(null);
  const focus = follow(root, focusKeys);
  const boxes = useMemo(() => layOutCalls(focus), [focus]);
  const ids = useMemo(() => boxes.map(({ call }) => keysTo(call).join("\n")), [boxes]);
  const pointedCall = follow(root, pointedKeys);
  const pointed = boxes.find(({ call }) => call === pointedCall) ?? boxes[0];

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") setFocusKeys([]);
    if (!pointed || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = neighbour(boxes, pointed, event.key);
    if (next) holder.current?.querySelectorAll("button")[boxes.indexOf(next)]?.focus();
  };
  const amount = ({ seconds }: Call): string => `${percent(seconds / root.seconds)}, ${duration(seconds)}`;
  const { call } = pointed ?? { call: root };
  return (
    <>
      <p class="flame-note" aria-live="off">
        <b>{call.name}</b> {call.frame && <code>{placeOf(call.frame, Infinity)}</code>}{" "}
        <span class="dim">{amount(call)} of these threads' time</span>
      </p>
      <div
        class="flame"
        role="group"
        aria-label="Calls. Arrow keys move, Enter widens one, and Escape shows all."
        onKeyDown={onKeyDown}
      >
        <div ref={holder} style={{ "--rows": (boxes.at(-1)?.depth ?? 0) + 1 }}>
          {boxes.map((box, i) => {
            const place = box.call.frame && placeOf(box.call.frame, 0);
            const point = (): void => setPointedKeys(keysTo(box.call));
            return (
              <button
                key={ids[i]}
                class={kindOf(box.call)}
                style={{ "--depth": box.depth, left: `${box.left * 100}%`, width: `${box.width * 100}%` }}
                tabIndex={box === pointed ? 0 : -1}
                aria-label={[box.call.name, place, box.call.frame?.own && "your code", amount(box.call)]
                  .filter(Boolean)
                  .join(", ")}
                aria-current={box.call === focus && focus !== root ? "true" : undefined}
                onFocus={point}
                onMouseMove={() => box !== pointed && point()}
                onClick={() => (point(), setFocusKeys(keysTo(box.call)))}
              >
                <span>
                  {box.call.name} {place && <small>{place}</small>}
                </span>
              </button>
            );
          })}
        </div>
      </div>
      <div class="legend flame-legend">
        {Object.entries({ own: "Your code", library: "Libraries", native: "Native code" }).map(
          ([kind, title]) => (
            <span>
              <i class={kind} />
              {title}
            </span>
          ),
        )}
        <span class="dim">Choose a call to widen it, and the top one to see all</span>
      </div>
    </>
  );
}
