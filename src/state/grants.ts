// What a run has been granted, and what it has been exposed to: the part of the state that policy reads.

import { type Allow, allowsNothing, type ConnectionAttempt, mergeAllow, notCoveredBy } from '../schema/access.ts';
import type { EventOf, RunEvent, Started } from '../schema/events.ts';

export interface Grants {
  /** For every sandbox; and for the agent's now, which adds any grant for one call. Each is replaced when it changes. */
  lasting: Allow;
  now: Allow;
  /** Spent grants too, since what they gave may still be in the sandbox. */
  ever: Allow;
  /** The call in hand is the one that such a grant was for. */
  isSpending: boolean;
  /** Any result may hold text that somebody else wrote, a file of the repository included. */
  hasReadUntrusted: boolean;
  /** It has called an MCP server outside any sandbox, which is a way out and may give private data. */
  hasConsulted?: true;
  question?: EventOf<'asked'>;
  answers: EventOf<'answered'>[];
  /** The latest for each host. */
  contacts: Map<string, ConnectionAttempt>;
}

export function initialGrants({ contract, instructions, skills }: Started): Grants {
  const lasting = mergeAllow(contract.allow);
  return {
    lasting,
    now: lasting,
    ever: lasting,
    isSpending: false,
    hasReadUntrusted: Boolean(instructions || skills?.length),
    answers: [],
    contacts: new Map(),
  };
}

/** Those for the project are in the contract of a resume, unless revoked. A judge's stand while the person's ceiling covers them. */
export function grantedForRun({ answers }: Grants, grantable: Allow): Allow {
  const stillGranted = answers.filter(
    ({ grant, by, allow }) => grant === 'run' && (by === 'person' || allowsNothing(notCoveredBy(allow, grantable))),
  );
  return mergeAllow(...stillGranted.map(({ allow }) => allow));
}

const MOST_CONTACTS = 200;

export function reduceGrants(grants: Grants, event: RunEvent): void {
  switch (event.type) {
    case 'call':
      grants.isSpending = grants.now !== grants.lasting && !event.effects.isInternal;
      grants.hasReadUntrusted ||= !event.effects.isInternal;
      break;
    case 'result':
      if (grants.isSpending) {
        grants.now = grants.lasting;
        grants.isSpending = false;
      }
      break;
    case 'rung':
      grants.hasReadUntrusted = true;
      break;
    case 'consulted':
      grants.hasConsulted = true;
      break;
    case 'asked':
      grants.question = event;
      break;
    case 'answered':
      grants.answers.push(event);
      grants.question = undefined;
      grants.isSpending = false;
      if (event.grant === 'no') break;
      grants.ever = mergeAllow(grants.ever, event.allow);
      if (event.grant === 'once') grants.now = mergeAllow(grants.now, event.allow);
      else {
        const lasting = mergeAllow(grants.lasting, event.allow);
        grants.now = grants.now === grants.lasting ? lasting : mergeAllow(grants.now, lasting);
        grants.lasting = lasting;
      }
      break;
    case 'network':
    case 'checked':
      for (const contact of event.contacts ?? [])
        if (grants.contacts.size < MOST_CONTACTS || grants.contacts.has(contact.host))
          grants.contacts.set(contact.host, contact);
      break;
    case 'resumed':
      grants.lasting = mergeAllow(event.stillGranted ?? grants.lasting, event.settings.contract.allow);
      grants.now = grants.lasting;
      grants.ever = mergeAllow(grants.ever, grants.lasting);
      grants.question = undefined;
      break;
  }
}
