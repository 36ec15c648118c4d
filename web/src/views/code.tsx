import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { change, link } from "../address";
import { FlameGraph } from "../charts/flame_graph";
import { callTree } from "../charts/flame_tree";
import type { Frame } from "../charts/frame";
import { PhaseChart } from "../charts/phase_chart";
import type { CodeAnswer, HotLine } from "../code_answers";
import { phaseTitle, placeOf, ranksText, roleTitle, siteText } from "../code_words";
import { duration, percent } from "../format";
import { Awaited, Bar, Card } from "../parts/basics";
import { Table } from "../parts/table";
import { saved } from "../source";
import { type JobContext, ResetZoom, useFrame, useJobAnswer, WholeJobLink } from "./job_context";

type Props = JobContext & { answer: CodeAnswer; frame: Frame; role: string; rank: number | undefined };

function Controls(props: Props): JSX.Element {
  const { answer, address, frame, role, rank } = props;
  // A saved page of very many ranks has only their sum.
  const hasRanks = answer.ranks.length > 1 && !(saved && answer.slices[0]?.counts[0]?.[1] === null);
  return (
    <div class="controls">
      {answer.roles.length > 1 && (
        <label>
          Threads
          <select value={role} onChange={(event) => change({ role: event.currentTarget.value })}>
            {answer.roles.map((name) => (
              <option value={name}>{roleTitle(name)}</option>
            ))}
          </select>
        </label>
      )}
      {(hasRanks || rank !== undefined) && (
        <label>
          Rank
          <select value={rank ?? ""} onChange={(event) => change({ rank: event.currentTarget.value })}>
            <option value="">All</option>
            {answer.ranks.map((number) => (
              <option value={number}>{number}</option>
            ))}
          </select>
        </label>
      )}
      <button onClick={() => frame.scale(0.5)}>Zoom in</button>
      <ResetZoom {...props} />
      {address.zoom && <a href={link({ ...address, view: "metrics" })}>See the metrics of this stretch</a>}
    </div>
  );
}

function Flame({ answer, address, frame, role, rank }: Props): JSX.Element {
  const isOwnOnly = address.frames === "own";
  const { span } = frame;
  const root = useMemo(
    () => callTree(answer, { span, role, rank, isOwnOnly }),
    [answer, span, role, rank, isOwnOnly],
  );
  const slice = answer.step_seconds;
  return (
    <section class="card" aria-label="Flame graph">
      <div class="toolbar plain-bar">
        <h2>
          {roleTitle(role)}
          {rank !== undefined && ` of rank ${rank}`}
        </h2>
        {answer.frames.some(({ own }) => own) && (
          <label>
            <input
              type="checkbox"
              checked={isOwnOnly}
              onChange={() => change({ frames: isOwnOnly ? undefined : "own" }, "replace")}
            />
            Only your code
          </label>
        )}
      </div>
      {root.seconds > 0 ? <FlameGraph root={root} /> : <p class="dim">None was sampled in this stretch.</p>}
      {root.seconds > 0 && slice > (span[1] - span[0]) / 4 && address.zoom && (
        <p class="dim">An estimate: these stacks were counted in steps of up to {duration(slice)}.</p>
      )}
    </section>
  );
}

function HotLines({ answer, address, role, rank }: Props): JSX.Element | null {
  const lines = answer.lines.filter(
    (line) => line.role === role && (rank === undefined || line.ranks.includes(rank)),
  );
  if (lines.length === 0) return null;
  return (
    <Card title="Hot lines">
      {saved && (address.zoom || rank !== undefined) && (
        <p class="dim">In a saved copy, these shares are of all ranks and the whole time.</p>
      )}
      <Table<HotLine>
        rows={lines}
        columns={[
          [
            "Share",
            ({ share }) => (
              <div class="use">
                {percent(share)}
                <Bar share={share} />
              </div>
            ),
          ],
          [
            "Line",
            (line) => (
              <div class="site">
                <code title={placeOf(line, Infinity)}>{siteText(line)}</code>{" "}
                <span class="dim">{line.calling}</span>
              </div>
            ),
          ],
          ["Phase", ({ phase }) => phaseTitle(phase)],
          ["Ranks", ({ ranks }) => answer.ranks.length > 1 && ranksText(ranks)],
        ]}
      />
    </Card>
  );
}

function Code(props: JobContext & { answer: CodeAnswer; rank: number | undefined }): JSX.Element {
  const { answer, address, rank } = props;
  const frame = useFrame(props, [answer.start, answer.end]);
  const role = answer.roles.find((name) => name === address.role) ?? answer.roles[0] ?? "main";
  const all = { ...props, frame, role };
  if (answer.samples === 0)
    return (
      <p class="notice">
        {answer.unavailable}{" "}
        {(address.zoom || address.range || rank !== undefined) && <WholeJobLink {...props} />}
      </p>
    );
  return (
    <>
      <Controls {...all} />
      <PhaseChart timeline={answer.timeline} frame={frame} />
      {saved && rank !== undefined && <p class="dim">In a saved copy, the phases are of all ranks.</p>}
      <Flame {...all} />
      <HotLines {...all} />
    </>
  );
}

export function CodeView(context: JobContext): JSX.Element {
  const { address } = context;
  const rank = /^\d{1,9}$/.test(address.rank ?? "") ? Number(address.rank) : undefined;
  const answer = useJobAnswer<CodeAnswer>(
    context,
    "stacks",
    { rank: rank?.toString() },
    address.zoom ?? address.range,
  );
  return (
    <Awaited answer={answer} what="the stacks" wayOut={<WholeJobLink {...context} />}>
      {(data) => <Code {...context} answer={data} rank={rank} />}
    </Awaited>
  );
}
