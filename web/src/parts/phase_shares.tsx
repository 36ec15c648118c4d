import type { JSX } from "preact";
import type { PhaseShares } from "../code_answers";
import { PHASES } from "../code_words";
import { percent } from "../format";

export function PhaseBar({ shares }: { shares: PhaseShares }): JSX.Element {
  const phases = PHASES.map((phase) => ({ ...phase, share: shares[phase.key] ?? 0 }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
  return (
    <>
      <div class="shares">
        {phases.map(({ title, share, colour }) => (
          <span title={title} style={{ flexGrow: share, background: colour }} />
        ))}
      </div>
      <div class="legend">
        {phases.map(({ title, share, colour }) => (
          <span>
            <i style={{ background: colour }} />
            {title} <b>{percent(share)}</b>
          </span>
        ))}
      </div>
    </>
  );
}
