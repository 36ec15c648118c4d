import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Address, change } from "../../address";

const PAUSE_MILLISECONDS = 200;
const STATES = "running succeeded failed killed cancelled timeout unfinished detached ended imported";

// The address follows what is typed, after a pause. Its echo must not undo the letters typed since.
function TypedFilter({
  field,
  address,
  ...attributes
}: {
  field: string;
  address: Address;
  class: string;
  placeholder: string;
  "aria-label": string;
}): JSX.Element {
  const [typed, setTyped] = useState(address[field] ?? "");
  const sent = useRef(typed);
  const timer = useRef<number>(undefined);
  useEffect(() => {
    const now = new URLSearchParams(location.hash.slice(1)).get(field) ?? "";
    if (now === sent.current) return;
    clearTimeout(timer.current);
    sent.current = now;
    setTyped(now);
  }, [address]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const take = (text: string): void => {
    setTyped(text);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      sent.current = text;
      change({ [field]: text, after: undefined }, "replace");
    }, PAUSE_MILLISECONDS);
  };
  return (
    <input type="search" {...attributes} value={typed} onInput={(event) => take(event.currentTarget.value)} />
  );
}

export function Filters({ address }: { address: Address }): JSX.Element {
  return (
    <>
      <TypedFilter
        field="search"
        address={address}
        class="search"
        aria-label="Search jobs"
        placeholder="Search by name, id, user or verdict"
      />
      {["Tag", "Account", "Node"].map((title) => (
        <TypedFilter
          field={title.toLowerCase()}
          address={address}
          class="list-filter"
          aria-label={title}
          placeholder={title}
        />
      ))}
      <label>
        State
        <select
          value={address.state ?? ""}
          onChange={(event) => change({ state: event.currentTarget.value, after: undefined })}
        >
          <option value="">any</option>
          {STATES.split(" ").map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      </label>
    </>
  );
}
