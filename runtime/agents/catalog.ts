import { didYouMean } from '../../graph/suggest.ts';
import type { Agent } from '../../sdk/agent.ts';
import { Refusal } from '../requests/refusal.ts';

/** The agents that this process has, in all their versions. */
export class Catalog {
  /** The highest versions are first. */
  readonly all: readonly Agent[];

  constructor(agents: readonly Agent[]) {
    this.all = agents.toSorted((a, b) => b.version - a.version);
  }

  find(name: string, version: number): Agent | undefined {
    return this.all.find((agent) => agent.name === name && agent.version === version);
  }

  /** For showing what a version stored, which may be gone. */
  nearest(name: string, version: number): Agent | undefined {
    return this.find(name, version) ?? this.all.find((agent) => agent.name === name);
  }

  /** The version that a caller's new runs go to. */
  submittable(name: string): Agent {
    const agent = this.latest(name);
    if (!agent.isInternal) return agent;
    throw new Refusal('forbidden', 'FORBIDDEN', `Only Holdpoint starts runs of "${name}".`);
  }

  /** The version that new runs go to. */
  latest(name: string): Agent {
    const agent = this.all.find((each) => each.name === name);
    if (agent) return agent;
    const hint = didYouMean(
      name,
      this.all.map((each) => each.name),
    );
    throw new Refusal('missing', 'NOT_FOUND', `There is no agent "${name}".${hint}`);
  }
}
