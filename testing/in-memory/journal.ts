import type { Ask, Call, Journal, LiveEvent, Wait } from '../../engine/journal.ts';
import type { Usage } from '../../sdk/models/usage.ts';

/** One step's calls, in memory. Its guards admit everything, since a test runs one step at a time. */
export class InMemoryJournal implements Journal {
  readonly calls = new Map<string, Call>();

  constructor(
    private readonly now: () => number,
    readonly usage: () => Promise<Usage>,
    readonly emit: (event: LiveEvent) => void,
  ) {}

  async open(): ReturnType<Journal['open']> {
    return { calls: [...this.calls.values()].map(copy), now: this.now() };
  }

  async admit(): ReturnType<Journal['admit']> {
    return { verdict: 'admitted' };
  }

  async start(call: Call): Promise<boolean> {
    await this.save(call);
    return true;
  }

  async save(call: Call): Promise<void> {
    this.calls.set(call.id, copy(call));
  }

  revise(call: Call): Promise<void> {
    return this.save(call);
  }

  /** A question that the node no longer asks is asked anew, should the node come back to it. */
  dropQuestionsBut(waits: Wait[]): void {
    for (const call of this.calls.values()) {
      const isDropped =
        call.kind === 'interrupt' && call.status === 'pending' && !waits.some(({ id }) => id === call.id);
      if (isDropped) Object.assign(call, { attempts: 0, notBefore: null });
    }
  }

  ask({ call, terms }: Ask): void {
    const expiresAt = typeof terms?.expiresMs === 'number' ? this.now() + terms.expiresMs : null;
    this.calls.set(call.id, copy({ ...call, approval: call.approval && { ...call.approval, expiresAt } }));
  }
}

function copy(call: Call): Call {
  return JSON.parse(JSON.stringify(call)) as Call;
}
