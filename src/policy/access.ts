// Who may decide a request for access.
import { type Allow, beyond, isEmpty, joined } from '../core/access.ts';
import type { State } from '../core/state.ts';

const holdsPrivate = ({ env, read, write }: Allow): boolean => env.length + read.length + write.length > 0;
const hasWayOut = ({ hosts, write }: Allow): boolean => hosts.length + write.length > 0;

/** The danger is one run with untrusted text, private data and a way out. No model may add to that. */
export function dangerOf({ grants, started }: State, wanted: Allow): string | undefined {
  const after = joined(grants.ever, wanted);
  // A folder to write to is both, but is no way out for what it holds itself.
  const isPrivate = holdsPrivate(grants.ever) || grants.hasConsulted || started.contract.sensitivity === 'local';
  const isWider =
    (isPrivate && hasWayOut(wanted)) ||
    (holdsPrivate(wanted) && (after.hosts.length > 0 || grants.hasConsulted)) ||
    (holdsPrivate({ ...wanted, write: [] }) && hasWayOut(after));
  return grants.hasReadUntrusted && isWider
    ? 'This run has read text that others wrote, and would then hold both private data and a way out.'
    : undefined;
}

/** Why only a person can decide this, if that is so. */
export function beyondJudge(state: State, wanted: Allow, grantable: Allow): string | undefined {
  if (!state.started.contract.models.judge) return 'No judge is set.';
  if (!isEmpty(beyond(wanted, grantable))) return "It is not among what the person's config has made grantable.";
  return dangerOf(state, wanted);
}
