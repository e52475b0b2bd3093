import type { Ask, Call, Journal, LiveEvent, Usage } from '../journal.ts';

/** One step's calls, in memory. Its guards admit everything, since a test runs one step at a time. */
export class MemoryJournal implements Journal {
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

  ask({ call, terms }: Ask): void {
    const expiresAt = typeof terms?.expiresMs === 'number' ? this.now() + terms.expiresMs : null;
    this.calls.set(call.id, copy({ ...call, approval: call.approval && { ...call.approval, expiresAt } }));
  }
}

function copy(call: Call): Call {
  return JSON.parse(JSON.stringify(call)) as Call;
}
