import type { GuardState, GuardStore, SlotRequest } from '../../engine/guards/admit.ts';
import { afterReport, CLOSED } from '../../engine/guards/breaker.ts';
import { UNUSED } from '../../engine/guards/rate-limit.ts';
import type { BreakerPolicy } from '../../sdk/policies.ts';

export class InMemoryGuards implements GuardStore {
  readonly #states = new Map<string, GuardState>();
  #held: SlotRequest[] = [];
  /** By holder, the slot that it was last refused. */
  readonly #wanted = new Map<string, SlotRequest>();

  constructor(private readonly now: () => number) {}

  knows(holderId: string): boolean {
    return this.#wanted.has(holderId) || this.#held.some((slot) => slot.holderId === holderId);
  }

  async read(name: string): Promise<GuardState> {
    return this.#stateOf(name);
  }

  lock(name: string): Promise<GuardState> {
    return this.read(name);
  }

  async save(name: string, state: GuardState): Promise<void> {
    this.#states.set(name, state);
  }

  report(name: string, policy: BreakerPolicy, callerId: string, healthy: boolean): void {
    const state = this.#stateOf(name);
    this.#states.set(name, { ...state, breaker: afterReport(state.breaker, policy, callerId, healthy, state.now) });
  }

  async takeSlot(request: SlotRequest): Promise<boolean> {
    const { name, holderId } = request;
    this.#wanted.delete(holderId);
    if (this.#held.some((slot) => slot.name === name && slot.holderId === holderId)) return true;
    const hasRoom = this.#hasRoom(request);
    if (hasRoom) this.#held.push(request);
    else this.#wanted.set(holderId, request);
    return hasRoom;
  }

  release(isOver: (slot: SlotRequest) => boolean): void {
    this.#held = this.#held.filter((slot) => !isOver(slot));
  }

  /** Whether the slot that this holder waits for has come free. */
  isFreeFor(holderId = ''): boolean {
    const wanted = this.#wanted.get(holderId);
    return wanted !== undefined && this.#hasRoom(wanted);
  }

  #hasRoom({ name, capacity }: SlotRequest): boolean {
    return this.#held.filter((slot) => slot.name === name).length < capacity;
  }

  #stateOf(name: string): GuardState {
    return { breaker: CLOSED, rate: UNUSED, ...this.#states.get(name), now: this.now() };
  }
}
