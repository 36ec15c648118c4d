import type { JSX } from "preact";
import { type Address, change, link } from "../address";
import type { Figure } from "../answers";
import { GpuMap, holderOf, nodeAddress } from "../charts/gpu_map";
import { Clock } from "../clock";
import { counted, duration } from "../format";
import type { GpuState, NodeNow, NodeState, Now } from "../now_answers";
import { Awaited, Card } from "../parts/basics";
import { Choice } from "../parts/choice";
import { Table } from "../parts/table";
import { useAnswer } from "../source";
import { Alerts } from "./health";

const GPU_STATES: GpuState[] = ["working", "free", "idle", "sick", "unknown"];
const NODE_STATES: NodeState[] = ["up", "drained", "silent"];
const TONES: Record<string, string> = {
  working: "good",
  up: "good",
  idle: "warn",
  drained: "warn",
  sick: "bad",
  silent: "bad",
};

interface Props {
  now: Now;
  address: Address;
}

const State = ({ state }: { state: string }): JSX.Element => (
  <span class={`badge ${TONES[state] ?? "plain"}`}>{state}</span>
);

const age = (since: Figure, { time }: Now): string | null =>
  since === null ? null : duration(Math.max(1, Math.round(time - since)));

const jobLink = (job: string | null, user: string | null, { zone }: Address): JSX.Element | null =>
  job === null ? null : <a href={link({ job, user: user ?? undefined, zone })}>{job}</a>;

function Totals({ now: { totals } }: Props): JSX.Element {
  const tile = (state: GpuState | NodeState, mark: string, remark?: string): JSX.Element => (
    <div class={totals[state] === 0 ? "dim" : undefined}>
      <span>
        <i class={`${mark} ${state}`} /> {state}
      </span>
      <b>{totals[state].toLocaleString("en")}</b>
      {remark && <span class="dim">{remark}</span>}
    </div>
  );
  const drained = totals.free_on_drained_nodes;
  return (
    <section class="card now-totals" aria-label="Totals">
      <div>
        <h2>{counted(totals.gpus, "GPU")}</h2>
        <div class="tiles">
          {GPU_STATES.map((state) =>
            tile(state, "cell", state === "free" && drained > 0 ? `${drained} drained` : undefined),
          )}
        </div>
      </div>
      <div>
        <h2>{counted(totals.nodes, "node")}</h2>
        <div class="tiles">{NODE_STATES.map((state) => tile(state, "frame"))}</div>
      </div>
    </section>
  );
}

function Concerns({ now, address }: Props): JSX.Element | null {
  if (now.concerns.length === 0) return null;
  return (
    <Card title="Needs attention">
      <Table
        rows={now.concerns}
        usualRows={8}
        columns={[
          ["State", ({ state }) => <State state={state} />],
          // An address has room for only so many names.
          [
            "Where",
            ({ nodes, place }) => <a href={nodeAddress(nodes.slice(0, 100).join(","), address)}>{place}</a>,
          ],
          ["GPUs", ({ gpus }) => gpus, "figure"],
          ["For", ({ since }) => age(since, now), "figure"],
          ["Job", ({ job, user }) => jobLink(job, user, address)],
          ["User", ({ user }) => user],
          ["Why", ({ reason }) => reason && <p class="prose">{reason}</p>],
        ]}
      />
    </Card>
  );
}

function OneNode({ node, now, address }: Props & { node: NodeNow }): JSX.Element {
  return (
    <Card title={node.node}>
      <p>
        <State state={node.state} /> {node.reason}{" "}
        <span class="dim">
          {node.last_seen !== null && `Last sample ${age(node.last_seen, now)} ago. `}
          {node.partitions.length > 0 && `In ${node.partitions.join(", ")}. `}
        </span>
        <a href={link({ view: "health", node: node.node, zone: address.zone })}>Its history</a>
      </p>
      <Table
        rows={node.gpus}
        columns={[
          ["GPU", ({ gpu }) => gpu],
          ["Model", ({ name }) => name],
          ["State", ({ state }) => <State state={state} />],
          ["For", ({ since }) => age(since, now), "figure"],
          ["Job", (gpu) => jobLink(gpu.job, gpu.user, address) ?? holderOf(gpu)],
          ["User", ({ user }) => user],
          ["Why", ({ reason }) => reason && <p class="prose">{reason}</p>],
        ]}
      />
    </Card>
  );
}

function Cluster({ now, address }: Props): JSX.Element {
  const clock = new Clock(address.zone);
  const [first] = now.nodes;
  const isUrgent = !first || now.totals.silent + now.totals.sick > 0;
  return (
    <>
      <p class={isUrgent ? "notice bad" : "notice"}>
        <b>{now.headline}</b> {now.notes.join(" ")} <span class="dim">As of {clock.full(now.time)}.</span>{" "}
        {now.simulated && <span class="badge warn">simulated data</span>}
      </p>
      {first && (
        <>
          <Totals now={now} address={address} />
          <Concerns now={now} address={address} />
          {address.node === first.node ? (
            <OneNode node={first} now={now} address={address} />
          ) : (
            <Card title="Every GPU">
              <GpuMap nodes={now.nodes} address={address} />
            </Card>
          )}
          <Alerts alerts={now.alerts} address={address} clock={clock} />
        </>
      )}
    </>
  );
}

export function NowView({ address }: { address: Address }): JSX.Element {
  const { partition, model, user, node } = address;
  const answer = useAnswer<Now>({
    route: "now",
    parameters: { partition, model, user, node },
    renewSeconds: 10,
  });
  const filter = (title: string, name: string, choices: string[] = []): JSX.Element => (
    <Choice
      title={title}
      value={address[name] ?? ""}
      options={[["", "all"], ...choices.map((one): [string, string] => [one, one])]}
      choose={(value) => change({ [name]: value })}
    />
  );
  return (
    <>
      <h1>Now</h1>
      <div class="controls">
        {filter("Partition", "partition", answer.data?.partitions)}
        {filter("Model", "model", answer.data?.models)}
        {filter("User", "user", answer.data?.users)}
        {node && (
          <button title="Remove this filter" onClick={() => change({ node: undefined })}>
            {node.includes(",") ? counted(node.split(",").length, "node") : `node: ${node}`} ×
          </button>
        )}
      </div>
      <Awaited answer={answer} what="the nodes">
        {(now) => (
          // An answer that could not be renewed must not pass for the present.
          <div class={answer.error ? "stack outdated" : "stack"}>
            <Cluster now={now} address={address} />
          </div>
        )}
      </Awaited>
    </>
  );
}
