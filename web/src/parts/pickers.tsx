import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { change, items } from "../address";
import type { Metric } from "../answers";
import { spoken } from "../format";
import { Popover } from "./basics";

export const NO_METRICS = "none";

function Search({
  label,
  text,
  onText,
}: {
  label: string;
  text: string;
  onText: (text: string) => void;
}): JSX.Element {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onInput={(event) => onText(event.currentTarget.value)}
    />
  );
}

export function MetricPicker({ all, chosen }: { all: Metric[]; chosen: Metric[] }): JSX.Element {
  const [search, setSearch] = useState("");
  const choose = (metrics: Metric[]): void =>
    change({ metrics: metrics.map(({ key }) => key).join(",") || NO_METRICS }, "replace");
  const box = (metrics: Metric[]): JSX.Element => {
    const on = metrics.filter((metric) => chosen.includes(metric)).length;
    const toggle = (): void =>
      choose(
        all.filter((metric) => (metrics.includes(metric) ? on < metrics.length : chosen.includes(metric))),
      );
    return (
      <input
        type="checkbox"
        checked={on === metrics.length}
        indeterminate={on > 0 && on < metrics.length}
        onChange={toggle}
      />
    );
  };
  const found = all.filter(({ key, title, group }) =>
    `${key} ${title} ${spoken(group)}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <Popover
      label={
        <>
          Metrics{" "}
          <b>
            {chosen.length} / {all.length}
          </b>
        </>
      }
    >
      <div class="field">
        <Search label="Find a metric" text={search} onText={setSearch} />
        <button onClick={() => change({ metrics: undefined }, "replace")}>Usual</button>
        <button onClick={() => choose(all)}>All</button>
        <button onClick={() => choose([])}>None</button>
      </div>
      <div class="choices">
        {[...new Set(found.map(({ group }) => group))].map((group) => {
          const members = found.filter((metric) => metric.group === group);
          return (
            <fieldset key={group}>
              <legend>
                <label>
                  {box(members)}
                  {spoken(group)}
                </label>
              </legend>
              {members.map((metric) => (
                <label key={metric.key} title={metric.help}>
                  {box([metric])}
                  {metric.title}
                </label>
              ))}
            </fieldset>
          );
        })}
        {found.length === 0 && <p class="dim">This job has no such metric.</p>}
      </div>
    </Popover>
  );
}

// With nothing ticked, all are shown.
export function Filter({
  title,
  field,
  names,
  value,
}: {
  title: string;
  field: string;
  names: string[];
  value?: string;
}): JSX.Element | null {
  const [search, setSearch] = useState("");
  const chosen = items(value);
  if (names.length < 2 && chosen.length === 0) return null;
  const toggle = (name: string): void =>
    change(
      {
        [field]: (chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name]).join(","),
      },
      "replace",
    );
  return (
    <Popover
      label={
        <>
          {title} <b>{chosen.length ? `${chosen.length} / ${names.length}` : "all"}</b>
        </>
      }
    >
      <div class="field">
        <Search label={`Find ${title}`} text={search} onText={setSearch} />
        <button onClick={() => change({ [field]: undefined }, "replace")}>All</button>
      </div>
      <div class="choices">
        {names
          .filter((name) => name.includes(search.trim()))
          .map((name) => (
            <label key={name}>
              <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
              {name}
            </label>
          ))}
      </div>
    </Popover>
  );
}
