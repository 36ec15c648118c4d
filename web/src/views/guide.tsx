import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Address } from "../address";
import type { Guide } from "../answers";
import { Awaited, Bullets, Card } from "../parts/basics";
import { useAnswer } from "../source";

function Chapters({
  guide,
  topic = "",
  search,
}: {
  guide: Guide;
  topic?: string;
  search: string;
}): JSX.Element {
  const matching = <Entry extends object>(entries: Entry[]): Entry[] =>
    entries.filter((entry) => Object.values(entry).join(" ").toLowerCase().includes(search));
  const patterns = matching(guide.patterns),
    profilers = matching(guide.profilers),
    metrics = matching(guide.metrics);
  if (patterns.length + profilers.length + metrics.length === 0)
    return <p class="notice">The guide has nothing on that. Try a shorter word.</p>;
  return (
    <>
      {patterns.length > 0 && (
        <Card title="Common patterns">
          {patterns.map((pattern) => (
            <details class="entry" key={pattern.id} open={[pattern.id, ...pattern.explains].includes(topic)}>
              <summary>
                <b>{pattern.title}.</b> <span class="dim">{pattern.signs}</span>
              </summary>
              <h3>Causes</h3>
              <Bullets lines={pattern.causes} />
              <h3>What to try</h3>
              <Bullets lines={pattern.try} />
              {pattern.profilers.length > 0 && (
                <p>
                  Profile it with:{" "}
                  {guide.profilers
                    .filter(({ id }) => pattern.profilers.includes(id))
                    .map(({ title }) => title)
                    .join(", ")}
                  .
                </p>
              )}
            </details>
          ))}
        </Card>
      )}
      {profilers.length > 0 && (
        <Card title="The profiler to run next">
          {profilers.map((profiler) => (
            <details class="entry" key={profiler.id}>
              <summary>
                <b>{profiler.title}.</b> <span class="dim">{profiler.shows}</span>
              </summary>
              <pre>{profiler.command.join("\n")}</pre>
              <h3>Beware</h3>
              <Bullets lines={profiler.pitfalls} />
            </details>
          ))}
          <h3>With any GPU profiler</h3>
          <Bullets lines={guide.pitfalls} />
        </Card>
      )}
      {metrics.length > 0 && (
        <Card title="What the metrics mean">
          <dl class="glossary">
            {metrics.map((metric) => (
              <>
                <dt>
                  <b>{metric.title}</b> <code>{metric.key}</code>
                </dt>
                <dd>
                  {metric.help}. {metric.reading}
                </dd>
              </>
            ))}
          </dl>
        </Card>
      )}
    </>
  );
}

export function GuideView({ address }: { address: Address }): JSX.Element {
  const [search, setSearch] = useState("");
  const answer = useAnswer<Guide>({ route: "guide", parameters: { topic: "all" }, savedAs: "guide" });
  return (
    <>
      <div class="controls">
        <input
          class="search"
          type="search"
          aria-label="Search the guide"
          placeholder="Search the guide"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </div>
      <Awaited answer={answer} what="the guide">
        {(guide) => <Chapters guide={guide} topic={address.topic} search={search.trim().toLowerCase()} />}
      </Awaited>
    </>
  );
}
