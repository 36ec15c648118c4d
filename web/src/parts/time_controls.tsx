import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, change } from "../address";
import type { Span } from "../answers";
import { type Clock, LOCAL_ZONE } from "../clock";
import { isTrailing, parseSpan, spanText } from "../range";

const TRAILING = ["5m", "15m", "1h", "6h", "1d", "7d"];
const ABSOLUTE = "absolute";

function SpanForm({ span, clock }: { span: Span; clock: Clock }): JSX.Element {
  const [problem, setProblem] = useState("");
  const apply = (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const read = (name: string): number =>
      clock.isDated ? clock.parse(String(fields.get(name))) : Number(fields.get(name));
    const range = spanText([read("From"), read("To")]);
    setProblem(parseSpan(range) ? "" : "The end must be later than the start.");
    if (parseSpan(range)) change({ range, zoom: undefined });
  };
  const field = (name: string, time: number): JSX.Element => (
    <label>
      {name}
      {clock.isDated ? (
        <input
          name={name}
          type="datetime-local"
          step="1"
          required
          defaultValue={clock.full(time).replace(" ", "T")}
        />
      ) : (
        <input
          name={name}
          type="number"
          step="any"
          required
          defaultValue={String(time)}
          title="Seconds from the start"
        />
      )}
    </label>
  );
  return (
    <form class="controls" onSubmit={apply}>
      {field("From", span[0])}
      {field("To", span[1])}
      <button>Apply</button>
      {problem && <span role="alert">{problem}</span>}
    </form>
  );
}

export function RangeControl({
  address,
  whole,
  clock,
  isEndless,
}: {
  address: Address;
  whole: Span;
  clock: Clock;
  isEndless: boolean;
}): JSX.Element {
  const { range = "" } = address;
  const span = parseSpan(range);
  const choose = (choice: string): void => {
    const [start, end] = parseSpan(address.zoom) ?? whole;
    change({
      range: choice === ABSOLUTE ? spanText([Math.floor(start), Math.ceil(end)]) : choice,
      zoom: undefined,
    });
  };
  return (
    <>
      <label>
        Range
        <select value={span ? ABSOLUTE : range} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">{isEndless ? "Last day" : "Whole run"}</option>
          {isEndless && <option value="lifetime">Whole run</option>}
          {[...new Set([...TRAILING, range])].filter(isTrailing).map((length) => (
            <option value={length}>Last {length}</option>
          ))}
          <option value={ABSOLUTE}>From, to…</option>
        </select>
      </label>
      {span && <SpanForm key={range + clock.zone} span={span} clock={clock} />}
    </>
  );
}

export function ZoneControl({ clock }: { clock: Clock }): JSX.Element | null {
  // Hundreds of options take as long to lay out as several charts, so they wait for those.
  const WAIT_MILLIS = 1500;
  const [others, setOthers] = useState<string[]>();
  const listAll = (): void => setOthers((listed) => listed ?? Intl.supportedValuesOf("timeZone"));
  useEffect(() => {
    const timer = setTimeout(listAll, WAIT_MILLIS);
    return () => clearTimeout(timer);
  }, []);
  if (!clock.isDated) return null;
  const zones = new Set([LOCAL_ZONE, "UTC", clock.zone, ...(others ?? [])]);
  return (
    <label>
      Zone
      <select
        class="zone"
        value={clock.zone}
        onFocus={listAll}
        onChange={(event) => change({ zone: event.currentTarget.value })}
      >
        {[...zones].map((zone) => (
          <option value={zone}>{zone}</option>
        ))}
      </select>
    </label>
  );
}
