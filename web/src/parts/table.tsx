import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { MISSING } from "../format";

export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren, align?: "figure"];

const USUAL_ROWS = 16;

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
  const used = columns.filter(([, cell]) => rows.some((row) => cell(row) && cell(row) !== MISSING));
  return (
    <>
      <div class="scroll">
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
                {used.map(([, cell, align]) => (
                  <td class={align}>{cell(row) ?? MISSING}</td>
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
