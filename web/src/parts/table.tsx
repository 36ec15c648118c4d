import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { MISSING } from "../format";

export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren, align?: "figure"];

const USUAL_ROWS = 16;

// Marks a table that is wider than its place. A narrow screen then gives each row as labelled cells.
function useFit(): RefObject<HTMLDivElement | null> {
  const holder = useRef<HTMLDivElement>(null);
  const fittedAt = useRef(0); // Trying again at that width would only make the page jump.
  useLayoutEffect(() => {
    const fit = (): void => {
      const element = holder.current;
      if (!element || (fittedAt.current === innerWidth && element.hasAttribute("data-too-wide"))) return;
      fittedAt.current = innerWidth;
      element.removeAttribute("data-too-wide");
      element.toggleAttribute("data-too-wide", element.scrollWidth > element.clientWidth);
    };
    fit();
    addEventListener("resize", fit);
    return () => removeEventListener("resize", fit);
  });
  return holder;
}

// A column with nothing in it is left out.
export function Table<Row>({
  rows,
  columns,
  usualRows = USUAL_ROWS,
}: {
  rows: Row[];
  columns: Column<Row>[];
  usualRows?: number;
}): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const holder = useFit();
  const used = columns.filter(([, cell]) => rows.some((row) => cell(row) && cell(row) !== MISSING));
  return (
    <>
      <div class="scroll" ref={holder}>
        <table>
          <thead>
            <tr>
              {used.map(([title, , align]) => (
                <th class={align}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(showsAll ? rows : rows.slice(0, usualRows)).map((row) => (
              <tr>
                {used.map(([title, cell, align]) => (
                  <td class={align} data-title={title}>
                    {cell(row) ?? MISSING}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!showsAll && rows.length > usualRows && (
        <button onClick={() => setShowsAll(true)}>Show all {rows.length}</button>
      )}
    </>
  );
}
