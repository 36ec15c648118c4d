import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Address, link } from "../address";
import type { Guide } from "../answers";
import { guideSearch } from "../guide_search";
import { Awaited, Bullets, Card } from "../parts/basics";
import { useAnswer } from "../source";

interface Props {
  guide: Guide;
  address: Address;
  isSearching: boolean;
}

// The id of the entry that a link names.
const entryOf = ({ patterns }: Guide, topic: string | undefined): string | undefined =>
  patterns.find(({ explains }) => topic && explains.includes(topic))?.id ?? topic;

function matching(guide: Guide, search: string): Guide {
  const finds = guideSearch(search);
  return {
    ...guide,
    patterns: guide.patterns.filter((one) =>
      finds([one.id, one.title, ...one.explains, ...one.metrics, one.signs, ...one.causes, ...one.try]),
    ),
    profilers: guide.profilers.filter((one) =>
      finds([one.id, one.title, one.shows, ...one.command, ...one.pitfalls]),
    ),
    metrics: guide.metrics.filter((one) => finds([one.key, one.title, one.help, one.reading])),
  };
}

function Entry({
  id,
  title,
  summary,
  children,
  guide,
  address,
  isSearching,
}: Props & { id: string; title: string; summary: string; children: ComponentChildren }): JSX.Element {
  const isLinked = id === entryOf(guide, address.topic);
  return (
    <details class="entry" open={isLinked || isSearching} aria-current={isLinked || undefined}>
      <summary>
        <b>{title}.</b> <span class="dim">{summary}</span>
      </summary>
      {children}
    </details>
  );
}

function Patterns({ patterns, ...props }: Props & Pick<Guide, "patterns">): JSX.Element {
  const { guide, address } = props;
  return (
    <Card title="Common patterns">
      {patterns.map((pattern) => (
        <Entry {...props} key={pattern.id} id={pattern.id} title={pattern.title} summary={pattern.signs}>
          <h3>Causes</h3>
          <Bullets lines={pattern.causes} />
          <h3>What to try</h3>
          <Bullets lines={pattern.try} />
          {pattern.profilers.length > 0 && (
            <p>
              Profile it with:{" "}
              {pattern.profilers.map((topic, i) => (
                <>
                  {i > 0 && ", "}
                  <a href={link({ ...address, topic })}>
                    {guide.profilers.find(({ id }) => id === topic)?.title}
                  </a>
                </>
              ))}
              .
            </p>
          )}
        </Entry>
      ))}
    </Card>
  );
}

function Profilers({ profilers, ...props }: Props & Pick<Guide, "profilers">): JSX.Element {
  return (
    <Card title="The profiler to run next">
      {profilers.map((profiler) => (
        <Entry {...props} key={profiler.id} id={profiler.id} title={profiler.title} summary={profiler.shows}>
          <pre>{profiler.command.join("\n")}</pre>
          <h3>Beware</h3>
          <Bullets lines={profiler.pitfalls} />
        </Entry>
      ))}
      <h3>With any GPU profiler</h3>
      <Bullets lines={props.guide.pitfalls} />
    </Card>
  );
}

function Glossary({ metrics, address }: Props & Pick<Guide, "metrics">): JSX.Element {
  return (
    <Card title="What the metrics mean">
      <dl class="glossary">
        {metrics.map((metric) => (
          <>
            <dt aria-current={metric.key === address.topic || undefined}>
              <b>{metric.title}</b> <code>{metric.key}</code>
            </dt>
            <dd>
              {metric.help}. {metric.reading}
            </dd>
          </>
        ))}
      </dl>
    </Card>
  );
}

function Chapters({
  guide,
  address,
  search,
}: {
  guide: Guide;
  address: Address;
  search: string;
}): JSX.Element {
  const chapters = useRef<HTMLDivElement>(null);
  // A frame later, since a new view is first scrolled to its top.
  useEffect(() => {
    requestAnimationFrame(() => chapters.current?.querySelector("[aria-current]")?.scrollIntoView());
  }, [address.topic]);
  const { patterns, profilers, metrics } = matching(guide, search);
  const props = { guide, address, isSearching: search !== "" };
  return (
    <div class="stack" ref={chapters}>
      {patterns.length > 0 && <Patterns {...props} patterns={patterns} />}
      {profilers.length > 0 && <Profilers {...props} profilers={profilers} />}
      {metrics.length > 0 && <Glossary {...props} metrics={metrics} />}
      {patterns.length + profilers.length + metrics.length === 0 && (
        <p class="notice">The guide has nothing on that. Try fewer or shorter words.</p>
      )}
    </div>
  );
}

export function GuideView({ address }: { address: Address }): JSX.Element {
  // A link to another topic ends the search.
  const [typed, setTyped] = useState({ text: "", topic: address.topic });
  const search = typed.topic === address.topic ? typed.text : "";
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
          onInput={(event) => setTyped({ text: event.currentTarget.value, topic: address.topic })}
        />
      </div>
      <Awaited answer={answer} what="the guide">
        {(guide) => <Chapters guide={guide} address={address} search={search.trim()} />}
      </Awaited>
    </>
  );
}
