import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Address, change } from "../address";
import { makeToken, readToken } from "../share_token";
import { CopyButton, Popover } from "./basics";

export function Share({ address }: { address: Address }): JSX.Element {
  const [pasted, setPasted] = useState("");
  const [refusal, setRefusal] = useState("");
  const token = makeToken(address);
  const apply = (event: Event): void => {
    event.preventDefault();
    const settings = readToken(pasted);
    setRefusal(typeof settings === "string" ? settings : "");
    if (typeof settings === "string") return;
    change(settings);
    setPasted("");
  };
  return (
    <Popover label="Share">
      <p>
        This token holds the view, range, zone, aggregation and metrics, for use on any job. It has no data,
        no access and no job. To show this very job, send the page's address.
      </p>
      <div class="field">
        <input
          readOnly
          aria-label="This view's token"
          value={token}
          onFocus={(event) => event.currentTarget.select()}
        />
        <CopyButton text={token} />
      </div>
      <form class="field" onSubmit={apply}>
        <input
          aria-label="A token to apply"
          placeholder="Paste a fw1: token"
          value={pasted}
          onInput={(event) => setPasted(event.currentTarget.value)}
        />
        <button>Apply</button>
      </form>
      {refusal && (
        <p class="notice bad" role="alert">
          Not applied. {refusal}
        </p>
      )}
    </Popover>
  );
}
