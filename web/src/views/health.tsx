import type { JSX } from "preact";
import { type Address, link } from "../address";
import type { Alert, Health, NodeEvent, NodeHistory } from "../answers";
import { Clock } from "../clock";
import { counted, spoken } from "../format";
import { Awaited, Badge, Bullets, Card, CopyButton } from "../parts/basics";
import { Table } from "../parts/table";
import { useAnswer } from "../source";

interface Props {
  address: Address;
  clock: Clock;
}

const jobOf = ({ job, user }: Alert | NodeEvent, { zone }: Address): JSX.Element | null =>
  job ? <a href={link({ job, user: user ?? undefined, zone })}>{job}</a> : null;

const nodeLink = (node: string, address: Address): JSX.Element => (
  <a href={link({ ...address, node })}>{node}</a>
);

export function Alerts({ alerts, address, clock }: Props & { alerts: Alert[] }): JSX.Element {
  return (
    <Card title="Active alerts">
      {alerts.length === 0 ? (
        <p class="dim">None is firing.</p>
      ) : (
        <Table
          rows={alerts}
          columns={[
            ["Severity", (alert) => <Badge word={alert.severity} />],
            ["Rule", (alert) => alert.rule + (alert.simulated ? " (simulated data)" : "")],
            ["Since", (alert) => clock.full(alert.start)],
            ["Job", (alert) => jobOf(alert, address)],
            ["Of", (alert) => alert.subject],
            [
              "What",
              (alert) => (
                <p class="prose">
                  {alert.message} <span class="dim">{alert.advice}</span>
                </p>
              ),
            ],
          ]}
        />
      )}
    </Card>
  );
}

function Suspects({ nodes, address, clock }: Props & { nodes: NodeHistory[] }): JSX.Element {
  const exclude = `--exclude=${nodes.map(({ node }) => node).join(",")}`;
  return (
    <Card title="Suspects">
      {nodes.length === 0 ? (
        <p class="dim">Nothing speaks against any node.</p>
      ) : (
        <>
          <Table
            rows={nodes}
            columns={[
              ["Node", ({ node }) => nodeLink(node, address)],
              ["Status", ({ status }) => <Badge word={status} />],
              ["Kinds", ({ kinds }) => kinds.map(spoken).join(", ")],
              ["Last", ({ last }) => last && clock.full(last)],
              ["Events", ({ evidence }) => evidence.length, "figure"],
              ["Worst evidence", ({ worst }) => <p class="prose">{worst}</p>],
            ]}
          />
          <div class="controls">
            <code>{exclude}</code>
            <CopyButton text={exclude} />
          </div>
        </>
      )}
    </Card>
  );
}

function History({ node, address, clock }: Props & { node: NodeHistory | undefined }): JSX.Element {
  return (
    <Card title={`History of ${address.node}`}>
      {node?.history.length ? (
        <Table
          rows={[...node.history].reverse()}
          columns={[
            ["When", (event) => clock.full(event.time)],
            ["Kind", (event) => spoken(event.kind)],
            ["Class", (event) => event.class && <Badge word={event.class} />],
            ["GPU", (event) => event.gpu],
            ["Job", (event) => jobOf(event, address)],
            ["What", (event) => <p class="prose">{event.text}</p>],
          ]}
        />
      ) : (
        <p class="dim">No event is on record.</p>
      )}
      <a href={link({ ...address, node: undefined })}>All nodes</a>
    </Card>
  );
}

function Overview({ health, ...props }: Props & { health: Health }): JSX.Element {
  const { address, clock } = props;
  const suspects = health.nodes.filter(({ evidence }) => evidence.length > 0);
  return (
    <>
      <p>
        {counted(health.alerts.length, "active alert")}, and {counted(suspects.length, "suspect")} among{" "}
        {counted(health.nodes.length, "known node")}.{" "}
        <span class="dim">Events since {clock.full(health.start)}.</span>
      </p>
      <Alerts alerts={health.alerts} {...props} />
      <Suspects nodes={suspects} {...props} />
      {health.nodes.length > 0 && (
        <Card title="Nodes">
          <div class="legend">
            {health.nodes.map(({ node, status }) => (
              <span>
                {nodeLink(node, address)} {status !== "clear" && <Badge word={status} />}
              </span>
            ))}
          </div>
        </Card>
      )}
      {health.users.length > 0 && (
        <Card title="Xids that users' programs caused">
          <Table
            rows={health.users}
            columns={[
              ["User", ({ user }) => user],
              ["Xids", ({ xids }) => xids, "figure"],
              ["Jobs", ({ jobs }) => jobs, "figure"],
              ["Codes", ({ codes }) => codes.join(", ")],
              ["Last", ({ last }) => clock.full(last)],
            ]}
          />
        </Card>
      )}
      {health.problems.length > 0 && (
        <Card title="Not read">
          <Bullets lines={health.problems} />
        </Card>
      )}
    </>
  );
}

export function HealthView({ address }: { address: Address }): JSX.Element {
  const props = { address, clock: new Clock(address.zone) };
  return (
    <>
      <h1>Health</h1>
      <Awaited answer={useAnswer<Health>({ route: "health", renewSeconds: 30 })} what="the nodes and jobs">
        {(health) =>
          address.node ? (
            <>
              <History node={health.nodes.find(({ node }) => node === address.node)} {...props} />
              <Alerts alerts={health.alerts.filter(({ node }) => node === address.node)} {...props} />
            </>
          ) : (
            <Overview health={health} {...props} />
          )
        }
      </Awaited>
    </>
  );
}
