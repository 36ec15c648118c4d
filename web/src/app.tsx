import "uplot/dist/uPlot.min.css";
import "./style.css";

import { type JSX, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { type Address, link, useAddress } from "./address";
import { signIn } from "./request";
import { saved } from "./source";
import { linkedTokens } from "./token";
import { CompareView } from "./views/compare";
import { FleetView } from "./views/fleet";
import { GuideView } from "./views/guide";
import { HealthView } from "./views/health";
import { JobView } from "./views/job";
import { JobsView } from "./views/jobs";
import { NowView } from "./views/now";

function View({ address }: { address: Address }): JSX.Element {
  if (saved || address.job) return <JobView key={`${address.user} ${address.job}`} address={address} />;
  if (address.view === "compare") return <CompareView address={address} />;
  if (address.view === "now") return <NowView address={address} />;
  if (address.view === "fleet") return <FleetView address={address} />;
  if (address.view === "health") return <HealthView address={address} />;
  if (address.view === "guide")
    return (
      <>
        <h1>Guide</h1>
        <GuideView address={address} />
      </>
    );
  return <JobsView address={address} />;
}

function App(): JSX.Element {
  const address = useAddress();
  const main = useRef<HTMLElement>(null);
  const place = address.job ?? address.view;
  // The link that was followed is gone, so the keyboard goes on from the top of the new view.
  useEffect(() => {
    if (!saved && !address.job) document.title = "flopwatch";
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);
  return (
    <>
      <header>
        <b>flopwatch</b>
        {saved ? (
          <span class="dim">a saved copy</span>
        ) : (
          <nav aria-label="Main">
            <a href={link({ zone: address.zone })} aria-current={place ? undefined : "page"}>
              Jobs
            </a>
            {["Now", "Fleet", "Health", "Guide"].map((title) => (
              <a
                href={link({ view: title.toLowerCase(), zone: address.zone })}
                aria-current={!address.job && place === title.toLowerCase() ? "page" : undefined}
              >
                {title}
              </a>
            ))}
          </nav>
        )}
      </header>
      <main class="stack" ref={main} tabIndex={-1}>
        <View address={address} />
      </main>
    </>
  );
}

const start = (): void => render(<App />, document.getElementById("app") ?? document.body);

if (saved) start();
else {
  void signIn().then(start);
  // A link that differs from the address only after the "#" loads no new page.
  addEventListener("hashchange", () => linkedTokens().length > 0 && location.reload());
}
