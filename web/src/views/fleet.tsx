import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, change, items, link } from "../address";
import type { Figure, Hours, Tally, Usage, Waste } from "../answers";
import { HOUR_PARTS, HoursBar, TrendChart } from "../charts/hours";
import { counted, gpuHours, MISSING, percent, shown } from "../format";
import { Awaited, Badge, Card } from "../parts/basics";
import { Choice } from "../parts/choice";
import { Period, periodOf } from "../parts/period";
import { Table } from "../parts/table";
import { useAnswer } from "../source";

const DIMENSIONS = ["account", "user", "partition", "qos", "namespace", "model", "node"];
const PAGE_ROWS = 25;
const FIRST_ROWS = { search: undefined, offset: undefined };

const titleOf = (dimension: string): string => (dimension === "qos" ? "QOS" : dimension);

interface Props {
  usage: Usage;
  address: Address;
}

function money(amount: Figure, currency: string | null): string {
  if (amount === null) return MISSING;
  const digits = amount >= 100 ? 0 : 2;
  const figure = amount.toLocaleString("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
  return /[a-z]$/i.test(currency ?? "") ? `${figure} ${currency}` : (currency ?? "") + figure;
}

const covering = (share: Figure): string =>
  share !== null && share < 0.995 ? `, ${percent(share)} of the hours` : "";

function Totals({ usage }: Props): JSX.Element {
  const { totals, cluster, currency } = usage;
  const tiles: [title: string, figure: string, remark: string][] = [
    [
      "GPU-hours",
      gpuHours(totals.gpu_hours),
      `${counted(totals.jobs, "job")}, ${shown(totals.measured_share, "ratio")} measured`,
    ],
    [
      "Wasted",
      gpuHours(totals.wasted_gpu_hours),
      totals.wasted_cost === null ? "GPU-hours" : `GPU-hours, ${money(totals.wasted_cost, currency)}`,
    ],
    [
      "Not counted",
      totals.unknown_share_hours > 0 ? gpuHours(totals.unknown_share_hours) : MISSING,
      "hours on shares of GPUs of unknown size",
    ],
    ["Activity", shown(totals.activity, "ratio"), `cluster ${shown(cluster.activity, "ratio")}`],
    [
      "Median job",
      shown(totals.median_activity, "ratio"),
      `cluster ${shown(cluster.median_activity, "ratio")}`,
    ],
    ["Cost", money(totals.cost, currency), `at the site's prices${covering(totals.priced_share)}`],
    [
      "Energy",
      shown(totals.energy_joules, "joules"),
      `GPUs only${totals.estimated_energy_joules ? ", an estimate" : ""}${covering(totals.energy_share)}`,
    ],
    [
      "Node energy",
      shown(totals.node_energy_joules, "joules"),
      `whole nodes${covering(totals.node_energy_share)}`,
    ],
    [
      "Carbon",
      totals.carbon_grams === null ? MISSING : `${shown(totals.carbon_grams / 1000)} kg`,
      `estimate: ${usage.carbon_grams_per_kwh} g/kWh${usage.pue ? `, PUE ${usage.pue}` : ""}`,
    ],
    ["Hardware failures", totals.hardware_interruptions === 1 ? "1" : MISSING, "too few for a rate"],
    [
      "Between failures",
      shown(totals.mtbf_seconds_per_1000_gpus, "seconds"),
      `if a job had 1,000 GPUs, from ${counted(totals.hardware_interruptions, "hardware failure")}`,
    ],
  ];
  return (
    <section class="card" aria-label="Totals">
      <div class="tiles">
        {tiles
          .filter(([, figure]) => figure !== MISSING)
          .map(([title, figure, remark]) => (
            <div>
              <span class="dim">{title}</span>
              <b>{figure}</b>
              <span class="dim">{remark}</span>
            </div>
          ))}
      </div>
    </section>
  );
}

const jobLink = (
  job: string,
  user: string | null | undefined,
  text: string,
  { zone }: Address,
): JSX.Element => <a href={link({ job, user: user ?? undefined, zone })}>{text}</a>;

function Changes({
  title,
  list,
  usage,
  address,
}: Props & { title: string; list: Waste[] }): JSX.Element | null {
  if (list.length === 0) return null;
  return (
    <Card title={title}>
      <Table
        rows={list}
        usualRows={5}
        columns={[
          ["GPU-hours", (waste) => gpuHours(waste.gpu_hours), "figure"],
          ["Cost", (waste) => money(waste.cost, usage.currency), "figure"],
          ["Kind", ({ kind }) => kind !== "habit" && <Badge word={kind} />],
          [
            "Pattern and fix",
            (waste) => (
              <p class="prose">
                <b>{waste.title}.</b> {waste.fix}
              </p>
            ),
          ],
          ["Jobs", (waste) => waste.jobs, "figure"],
          [
            "Most in",
            (waste) =>
              jobLink(waste.worst_job, waste.worst_user, waste.worst_job_name ?? waste.worst_job, address),
          ],
        ]}
      />
    </Card>
  );
}

// Rows without a name are opened by what their jobs lack.
function narrowed(address: Address, by: string, name: string | null | undefined): Address {
  return {
    ...address,
    ...FIRST_ROWS,
    by: by === "account" ? "user" : "job",
    ...(name ? { [by]: name } : { without: [...items(address.without), by].join(",") }),
  };
}

// It asks once the typing pauses, since each question is of the whole ledger.
function RowSearch({ text }: { text: string }): JSX.Element {
  const [typed, setTyped] = useState(text);
  useEffect(() => setTyped(text), [text]);
  useEffect(() => {
    if (typed === text) return;
    const timer = setTimeout(() => change({ ...FIRST_ROWS, search: typed }, "replace"), 250);
    return () => clearTimeout(timer);
  }, [typed, text]);
  return (
    <input
      type="search"
      aria-label="Search the rows"
      placeholder="Search"
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

function Pages({ usage, address }: Props): JSX.Element | null {
  const offset = Number(address.offset ?? 0);
  const last = offset + usage.rows.length;
  if (offset === 0 && usage.rows_left_out === 0) return null;
  const turnTo = (first: number) => () => change({ offset: first > 0 ? String(first) : undefined });
  return (
    <div class="controls">
      <button disabled={offset === 0} onClick={turnTo(offset - PAGE_ROWS)}>
        Previous
      </button>
      <button disabled={usage.rows_left_out === 0} onClick={turnTo(last)}>
        Next
      </button>
      {usage.rows.length > 0 && (
        <span class="dim">
          Rows {offset + 1} to {last} of {last + usage.rows_left_out}
        </span>
      )}
    </div>
  );
}

function Ranking({ usage, address }: Props): JSX.Element {
  const { by, rows } = usage;
  const most = Math.max(...rows.map((row) => row.gpu_hours ?? 0));
  const nameOf = (row: Tally): JSX.Element =>
    by === "job" ? (
      jobLink(row.name ?? "", row.user, row.job_name ?? row.name ?? "", address)
    ) : (
      <a href={link(narrowed(address, by, row.name))}>{row.name ?? "(none)"}</a>
    );
  const hours = (title: string, key: keyof Hours): [string, (row: Tally) => string, "figure"] => [
    title,
    (row) => gpuHours(row[key]),
    "figure",
  ];
  return (
    <Card title={`By ${titleOf(by)}`}>
      <div class="controls">
        <RowSearch text={address.search ?? ""} />
      </div>
      {rows.length === 0 && <p class="dim">No row matches.</p>}
      <Table
        rows={rows}
        usualRows={PAGE_ROWS}
        columns={[
          ["Name", nameOf],
          ["User", (row) => row.user],
          ["Use and waste", (row) => <HoursBar hours={row} most={most} />],
          hours("GPU-hours", "gpu_hours"),
          hours("Wasted", "wasted_gpu_hours"),
          ["Activity", (row) => shown(row.activity, "ratio"), "figure"],
          ["Median", (row) => by !== "job" && shown(row.median_activity, "ratio"), "figure"],
          ["Measured", (row) => shown(row.measured_share, "ratio"), "figure"],
          ["GPU energy", (row) => shown(row.energy_joules, "joules"), "figure"],
          ["Cost", (row) => money(row.cost, usage.currency), "figure"],
          ["Jobs", (row) => by !== "job" && row.jobs, "figure"],
        ]}
      />
      <Pages usage={usage} address={address} />
      {usage.notes.length > 0 && <p class="dim">{usage.notes.join(" ")}</p>}
    </Card>
  );
}

export function FleetView({ address }: { address: Address }): JSX.Element {
  const { by = "account", sort = "gpu_hours", search, offset, without } = address;
  const filters = DIMENSIONS.filter((name) => address[name]);
  const parameters = {
    ...periodOf(address),
    by,
    sort,
    search,
    offset,
    without,
    limit: String(PAGE_ROWS),
    ...Object.fromEntries(filters.map((name) => [name, address[name]])),
  };
  const remove = (name: string) => () =>
    change({
      ...FIRST_ROWS,
      [name]: undefined,
      without: items(without)
        .filter((one) => one !== name)
        .join(","),
      by: name,
    });
  return (
    <>
      <h1>Fleet</h1>
      <div class="controls">
        <Period address={address} />
        <Choice
          title="By"
          value={by}
          options={[...DIMENSIONS, "job"].map((name) => [name, titleOf(name)])}
          choose={(by) => change({ ...FIRST_ROWS, by })}
        />
        <Choice
          title="Ranked by"
          value={sort}
          options={[
            ["gpu_hours", "GPU-hours"],
            ["waste", "waste"],
          ]}
          choose={(sort) => change({ sort, offset: undefined })}
        />
        {[...filters, ...items(without)].map((name) => (
          <button title="Remove this filter" onClick={remove(name)}>
            {titleOf(name)}: {address[name] ?? "(none)"} ×
          </button>
        ))}
      </div>
      <Awaited answer={useAnswer<Usage>({ route: "usage", parameters, renewSeconds: 300 })} what="the ledger">
        {(usage) =>
          usage.totals.gpu_hours === 0 ? (
            <p class="dim">No job that you may see held a GPU in this period.</p>
          ) : (
            <>
              {usage.simulated && (
                <p>
                  <span class="badge warn">simulated data is among these figures</span>
                </p>
              )}
              <Totals usage={usage} address={address} />
              <Card title="GPU-hours over time">
                <TrendChart points={usage.trend} />
                <div class="legend">
                  {HOUR_PARTS.map(({ key, title, colour }) => (
                    <span>
                      <i style={{ background: colour }} />
                      {title} {gpuHours(usage.totals[key])}
                    </span>
                  ))}
                </div>
                <p class="dim">
                  Only idle, small and lost hours are waste. Days begin at midnight in the site's time zone,{" "}
                  {usage.time_zone}.
                </p>
              </Card>
              <Ranking usage={usage} address={address} />
              <Changes title="What to change first" list={usage.waste} usage={usage} address={address} />
              <Changes
                title="Habits, by the GPU-hours of their jobs"
                list={usage.habits}
                usage={usage}
                address={address}
              />
            </>
          )
        }
      </Awaited>
    </>
  );
}
