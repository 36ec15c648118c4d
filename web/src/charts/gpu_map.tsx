// Every GPU as a cell, by node. A cell leads to its job, or else to its node.

import type { JSX } from "preact";
import { type Address, link } from "../address";
import type { GpuNow, NodeNow } from "../now_answers";

// Past so many, the nodes' names give way, and the keyboard reaches them through the table of concerns.
const NAMED_NODES = 256;

export const nodeAddress = (node: string, { zone }: Address): string => link({ view: "now", node, zone });

export const holderOf = ({ job, holders }: GpuNow): string =>
  job === null
    ? holders > 0
      ? "another user's job"
      : ""
    : job + (holders > 1 ? ` and ${holders - 1} more` : "");

function Cell({
  node,
  gpu,
  address,
  isSmall,
}: {
  node: string;
  gpu: GpuNow;
  address: Address;
  isSmall: boolean;
}): JSX.Element {
  const words = [`${node} GPU ${gpu.gpu ?? "?"}: ${gpu.state}`, holderOf(gpu), gpu.user, gpu.reason]
    .filter(Boolean)
    .join(", ");
  // What ails a sick or unknown GPU is told on its node's page.
  const leadsToJob = gpu.job !== null && (gpu.state === "working" || gpu.state === "idle");
  return (
    <a
      class={`cell ${gpu.state}`}
      href={
        leadsToJob
          ? link({ job: gpu.job ?? "", user: gpu.user ?? undefined, zone: address.zone })
          : nodeAddress(node, address)
      }
      title={words}
      aria-label={words}
      tabIndex={isSmall ? -1 : undefined}
    />
  );
}

export function GpuMap({ nodes, address }: { nodes: NodeNow[]; address: Address }): JSX.Element {
  const isSmall = nodes.length > NAMED_NODES;
  return (
    <div class={isSmall ? "gpu-map small" : "gpu-map"}>
      {nodes.map(({ node, state, gpus }) => (
        <div key={node} class={state}>
          {!isSmall && (
            <a class="node" href={nodeAddress(node, address)} title={`${node}: ${state}`}>
              {node}
              {state !== "up" && `, ${state}`}
            </a>
          )}
          <div>
            {gpus.map((gpu) => (
              <Cell node={node} gpu={gpu} address={address} isSmall={isSmall} />
            ))}
          </div>
        </div>
      ))}
    </div>
  );
}
